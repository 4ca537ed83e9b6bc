"""Columns worked out from other columns, which any learner can take. See `learner.py`."""
