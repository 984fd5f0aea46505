"""The fitted survey, and the plausible surveys that are drawn from it."""
