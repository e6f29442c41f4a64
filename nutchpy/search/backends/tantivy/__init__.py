"""The Tantivy back end."""
