"""Species profiles and rules, installed as fishguard.rules."""
