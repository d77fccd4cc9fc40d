"""Files, tables in memory and generated streams."""
