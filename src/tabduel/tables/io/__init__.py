"""Files and frames to named cells, and predictions back to files."""
