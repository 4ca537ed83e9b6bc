"""The analysis of many tasks at once, as Grinsztajn et al. do it."""
