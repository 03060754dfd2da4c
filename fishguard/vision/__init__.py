"""Cameras, the detector runtime, tracks and behaviour. Needs no torch."""
