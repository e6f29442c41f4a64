"""Questions about a stored crawl. Nothing here changes it."""
