"""HTTP through libcurl or requests, and what the two share."""
