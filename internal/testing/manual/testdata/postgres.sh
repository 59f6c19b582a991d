# Needs: psql
