"""The run folder: every fit, its predictions and the models worth keeping."""
