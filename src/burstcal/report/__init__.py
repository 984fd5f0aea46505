"""Words, figures and pages. All the wording is made from a summary alone."""
