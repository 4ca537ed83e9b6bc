"""The model handed back. It predicts, saves and loads, and needs no run folder."""
