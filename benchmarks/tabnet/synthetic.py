"""TabNet's AUC on Syn1 to Syn6, and whether its masks find the true features."""

from argparse import Namespace

from scipy import stats
from sklearn.metrics import roc_auc_score
from study import Figures, run

from tabduel.models import TabNetClassifier
from tabduel.tables.synthetic import SETS, synthetic


def fit_synthetic(name: str, seed: int, options: Namespace) -> Figures:
    train, test = synthetic(name, seed=2 * seed), synthetic(name, seed=2 * seed + 1)
    model = TabNetClassifier(random_state=seed, device=options.device).fit(
        train.features, train.target
    )
    shares, relevant = model.explain(test.features).to_numpy(), test.relevant.to_numpy()
    # Of a row's k true features, how many are among its k largest shares, and above zero?
    rank = stats.rankdata(-shares, method="max", axis=1)
    count = relevant.sum(axis=1, keepdims=True)
    return {
        "auc": roc_auc_score(test.target, model.predict_proba(test.features)[:, 1]),
        "best possible": roc_auc_score(test.target, test.probability),
        "true share": (shares * relevant).sum(axis=1).mean(),
        "recovery": ((relevant & (rank <= count)) / count).sum(axis=1).mean(),
        "x11 share": shares[:, -1].mean(),
    }


if __name__ == "__main__":
    run(fit_synthetic, list(SETS), seeds=3)
