"""Stream learning in a fixed number of bytes."""
