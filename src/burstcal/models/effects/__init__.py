"""The last stage: what the answers say of each class, and of each class at each site."""
