"""Files to arrays and tables. Knows nothing of learning."""
