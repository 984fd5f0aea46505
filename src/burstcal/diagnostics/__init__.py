"""Held-out assessment, drift, and the engine of `check`."""
