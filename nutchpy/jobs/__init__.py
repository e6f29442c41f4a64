"""The steps of the cycle, and the tools. A job takes a Context, returns counts and never prints."""
