"""Trying a page, a rule or a plugin without a crawl."""
