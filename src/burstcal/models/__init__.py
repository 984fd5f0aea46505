"""Evidence, fitting and predicting."""
