# Needs: curl
serve
