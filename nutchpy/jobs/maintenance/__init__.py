"""Checking, repairing, pruning and merging what a crawl stores."""
