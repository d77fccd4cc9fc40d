"""Model files: their bytes, their metadata, and writing and reading them safely."""
