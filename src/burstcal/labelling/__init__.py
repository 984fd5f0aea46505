"""The local labelling page and its server."""
