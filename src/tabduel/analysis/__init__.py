"""Scores, curves, ensembles and the verdict: pure functions of stored fits."""
