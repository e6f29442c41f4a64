"""Applying URL filters and normalizers, and reading their rule files."""
