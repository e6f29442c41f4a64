"""Adding URLs to a crawl: from seed lists, sitemaps and visitors."""

from nutchpy.jobs.inject.step import inject

__all__ = ["inject"]
