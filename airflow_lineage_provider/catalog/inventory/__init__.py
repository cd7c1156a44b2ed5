"""What is known to exist: connections, their crawled assets and their views."""
