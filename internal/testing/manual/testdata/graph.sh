# Needs: dot
serve
cd examples/market-feed
