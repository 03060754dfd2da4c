"""Weighs fish and water together into a likely cause and a level. Does no I/O but read rules."""
