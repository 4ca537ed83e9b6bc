"""How much of TabNet's importance on Mushroom goes to odor."""

from argparse import Namespace

from data import load
from study import Figures, run

from tabduel.models import TabNetClassifier
from tabduel.models.networks.tabnet.presets import preset


def fit_mushroom(name: str, seed: int, options: Namespace) -> Figures:
    X, test_X, y, test_y = load("mushroom", options.data)
    settings = preset("mushroom") if name == "preset" else {}
    model = TabNetClassifier(**settings, random_state=seed, device=options.device).fit(X, y)
    importances = model.feature_importances_
    return {
        "accuracy": model.score(test_X, test_y),
        "odor share": importances["odor"],
        "odor rank": importances.rank(ascending=False)["odor"],
    }


if __name__ == "__main__":
    run(fit_mushroom, ["defaults", "preset"], seeds=5)
