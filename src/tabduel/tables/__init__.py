"""From a file or frame to typed columns, a target and folds."""
