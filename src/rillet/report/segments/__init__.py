"""Reports of the segment protocol."""
