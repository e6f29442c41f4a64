"""Writing the bodies that segments hold as plain files, WARC or Common Crawl records."""
