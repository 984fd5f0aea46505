"""The commands that stand apart from a survey, each with its own steps, files and words."""
