"""Neural networks: one training loop, shared layers, one file per architecture."""
