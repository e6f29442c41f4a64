"""Read-only SQL over a crawl."""
