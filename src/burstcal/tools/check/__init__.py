"""`check`: diagnosing and repairing any column of probabilities."""
