"""Numbers about the survey, each with its interval."""
