"""Nutch 2.x's view of a crawl: batch ids for segments, and one row for each page."""
