"""Quantities, chemistry, message and log readers, probe checks and the oxygen forecast."""
