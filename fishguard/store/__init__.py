"""History and alarm state in SQLite."""
