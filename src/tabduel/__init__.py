"""tabduel."""
