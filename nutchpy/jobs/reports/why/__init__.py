"""`why`: what a crawl did with one URL, and for what reason."""
