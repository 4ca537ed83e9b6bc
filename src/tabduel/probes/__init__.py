"""Views of a table: as it stands, or changed to test what a model relies on."""

from tabduel.probes.arrays import (
    add_noise,
    feature_importance,
    remove_features,
    rotate,
    smooth_targets,
)

__all__ = ["add_noise", "feature_importance", "remove_features", "rotate", "smooth_targets"]
