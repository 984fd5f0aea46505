"""`budget`: how many sequences to label."""
