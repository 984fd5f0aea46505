"""Bytes to typed tables and back. Nothing here knows of camera traps."""
