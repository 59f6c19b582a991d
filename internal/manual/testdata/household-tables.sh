serve --household
