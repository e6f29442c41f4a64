"""Getting pages into and out of a crawl."""
