"""The benchmark of Grinsztajn et al.: its tasks, where their data comes from, and its splits."""
