"""One reader per input format: files in, rows out, no warehouse."""
