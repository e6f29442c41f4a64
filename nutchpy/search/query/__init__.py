"""From the words that a user types to a plan for a back end."""
