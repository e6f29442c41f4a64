"""Hits, and their summaries, order, explanations and suggestions."""
