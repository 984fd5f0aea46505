"""What people found: a ledger of rounds, each with its origin and design."""
