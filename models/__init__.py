"""Shipped weights and their model cards, installed as fishguard.models."""
