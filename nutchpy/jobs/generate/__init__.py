"""Choosing the URLs to fetch next."""

from nutchpy.jobs.generate.step import Selection, generate

__all__ = ["Selection", "generate"]
