"""One summary of a day, and its renderings."""
