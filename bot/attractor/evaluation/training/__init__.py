"""What code has verified in runs, as data to train a model on."""
