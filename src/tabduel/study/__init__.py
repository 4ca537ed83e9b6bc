"""Plan fits, spend a budget on them and run them in workers."""
