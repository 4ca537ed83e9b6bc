"""Tree ensembles, one file per library model."""
