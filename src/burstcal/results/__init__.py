"""A result's tables, and the ecologist's."""
