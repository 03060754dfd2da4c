"""The two papers' detectors and their baselines."""
