"""Signs that a score would not hold on new rows."""
