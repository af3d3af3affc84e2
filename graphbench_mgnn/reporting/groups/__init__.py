"""What `compare` and `smooth` print and write."""
