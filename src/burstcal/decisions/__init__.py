"""Accept, review and reject policies, and totals."""
