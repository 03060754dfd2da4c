"""Gets each alarm to a person."""
