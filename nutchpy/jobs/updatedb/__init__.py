"""Applying segments to the crawldb."""

from nutchpy.jobs.updatedb.step import updatedb

__all__ = ["updatedb"]
