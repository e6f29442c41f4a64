"""Building a crawl from crawldb dumps and WARC files."""
