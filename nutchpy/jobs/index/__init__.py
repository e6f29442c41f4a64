"""Keeping the local index and outside search servers in line with a crawl."""

from nutchpy.jobs.index.step import IndexOptions, clean, index

__all__ = ["IndexOptions", "clean", "index"]
