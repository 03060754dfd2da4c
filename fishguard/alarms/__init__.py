"""The life cycle of an alarm, and its wording."""
