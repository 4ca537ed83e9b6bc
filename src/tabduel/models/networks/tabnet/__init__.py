"""TabNet (Arik and Pfister): sequential sparse attention over a table's columns."""

from tabduel.models.networks.tabnet.estimators import TabNetClassifier, TabNetRegressor
from tabduel.models.networks.tabnet.learner import Explanation, TabNetLearner
from tabduel.models.networks.tabnet.model import MODEL
from tabduel.models.networks.tabnet.presets import PRESETS
from tabduel.models.networks.tabnet.pretrainer import TabNetPretrainer

__all__ = [
    "MODEL",
    "PRESETS",
    "Explanation",
    "TabNetClassifier",
    "TabNetLearner",
    "TabNetPretrainer",
    "TabNetRegressor",
]
