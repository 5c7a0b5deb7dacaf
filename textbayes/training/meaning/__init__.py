"""Training with an encoder: its experts, how they teach on a pool, and distilling."""
