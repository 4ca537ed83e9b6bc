"""One short module per public call."""
