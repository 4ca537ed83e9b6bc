"""One module per command. Each puts the lower layers together."""
