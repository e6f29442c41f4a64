"""The libraries that can keep a local index."""
