"""The built-in datasets, one module each, and the reader for users' own cohorts."""
