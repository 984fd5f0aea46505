"""Evidence, calibrators and their held-out validation."""
