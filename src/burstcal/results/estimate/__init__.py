"""The ecologist's tables, each counted in the plausible surveys."""
