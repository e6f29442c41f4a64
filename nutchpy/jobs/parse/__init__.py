"""Turning fetched pages into text and links."""

from nutchpy.jobs.parse.step import parse

__all__ = ["parse"]
