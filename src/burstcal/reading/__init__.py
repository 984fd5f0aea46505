"""From files to a survey and to answers, with one module for each outside format."""
