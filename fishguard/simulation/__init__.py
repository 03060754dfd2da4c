"""A farm with water physics and drawn fish, for the demo and for tests."""
