"""What serves every method: errors, checks on tables, shared fits, and caveats."""
