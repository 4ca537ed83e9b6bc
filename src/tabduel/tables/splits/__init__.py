"""Rows to folds."""
