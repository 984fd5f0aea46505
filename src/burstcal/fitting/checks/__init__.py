"""Held-out assessment of a model, and drift."""
