"""The binding to the C core."""
