"""One module per file format, ours included."""
