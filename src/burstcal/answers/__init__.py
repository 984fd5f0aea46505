"""The ledger as a value: every answer, how it was asked, and what it may prove."""
