"""What pretraining gains on forest cover with 1,000 labels."""

from argparse import Namespace

from data import load
from sklearn.model_selection import train_test_split
from study import Figures, run

from tabduel.models import TabNetClassifier, TabNetPretrainer
from tabduel.models.networks.tabnet.presets import preset


def fit_pretraining(name: str, seed: int, options: Namespace) -> Figures:
    """Both arms share the labelled rows, the early-stopping rows and the head's first weights."""
    X, test_X, y, test_y = load("forest-cover", options.data)
    few, _, few_y, _ = train_test_split(X, y, train_size=1000, random_state=seed, stratify=y)
    first, then = {"max_epochs": 50}, {}
    if name == "preset":  # the paper fine-tunes on batches of one virtual batch
        then = preset("forest-cover") | {"batch_size": 512, "max_epochs": 1000, "patience": 200}
        first = {key: each for key, each in then.items() if key in TabNetPretrainer().get_params()}
        first |= {"batch_size": 2048, "max_epochs": 600, "patience": 50}
    pretrainer = TabNetPretrainer(**first, random_state=seed, device=options.device).fit(X)
    supervised, pretrained = (
        TabNetClassifier(**then, random_state=seed, device=options.device)
        .fit(few, few_y, start)
        .score(test_X, test_y)
        for start in (None, pretrainer)
    )
    return {"supervised": supervised, "pretrained": pretrained, "gain": pretrained - supervised}


if __name__ == "__main__":
    run(fit_pretraining, ["defaults", "preset"], seeds=5)
