"""Signs that the answers do not mean what they would be taken for."""
