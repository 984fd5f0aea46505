"""A project: its settings, its cached survey, and the ledger that keeps its books."""
