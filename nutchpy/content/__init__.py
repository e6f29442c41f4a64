"""Telling what a page says from its menus, and cutting that into passages."""
