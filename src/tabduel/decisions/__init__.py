"""From predictions to decisions: thresholds, intervals and base rates, on plain arrays."""
