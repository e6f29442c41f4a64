"""`export`: the live pages, in formats that other programs read."""
