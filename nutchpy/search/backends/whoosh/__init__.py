"""The Whoosh back end."""
