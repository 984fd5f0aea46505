"""Training a model, checking it on held-out answers, and doubting those answers."""
