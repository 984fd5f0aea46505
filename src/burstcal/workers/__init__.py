"""Blocks of work on cores or a cluster, and the tables that pass between them."""
