"""Images that earlier releases stored, laid out as the core now expects."""
