"""Pretrained models that predict with the training rows as their context."""
