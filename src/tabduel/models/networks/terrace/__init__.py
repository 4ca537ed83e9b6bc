"""terrace: a network for uninformative columns, meaningful axes and irregular functions."""
