"""Networks, losses, datasets, training, evaluation and export. Needs torch."""
