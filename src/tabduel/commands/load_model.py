"""`load_model`: open a model file."""

from collections.abc import Iterable
from pathlib import Path

from tabduel.fitted import file
from tabduel.fitted.model import FittedModel
from tabduel.parameters import documented


@documented(path="A file that `export` wrote.")
def load_model(path: str | Path, *, trust: str | Iterable[str] = ()) -> FittedModel:
    """Load a model, once it has repeated the predictions that it made when it was exported.

    Examples
    --------
    >>> model = tabduel.load_model("churn.tabduel")
    >>> model.predict_proba({"age": 41, "plan": "basic"})
    """
    return file.read(Path(path).expanduser(), trust)
