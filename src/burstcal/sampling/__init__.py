"""Which sequences to label, and how many."""
