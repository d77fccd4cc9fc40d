"""Raw rows, and their one encoding into numbers."""
