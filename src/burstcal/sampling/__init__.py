"""Label budgets, samples and audits."""
