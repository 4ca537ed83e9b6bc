"""What a study refuses before it fits anything."""

from collections.abc import Sequence

from tabduel.errors import InputError, unknown_name
from tabduel.models.base import Model, Problem
from tabduel.models.registry import is_plugin
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.tables.table import Table

SPACES = ("compact", "paper")
SEARCHES = ("random", "tpe")


def check_search(space: str, seed: int = 0, search: str = "random") -> None:
    for kind, name, known in (("space", space, SPACES), ("search", search, SEARCHES)):
        if name not in known:
            raise unknown_name(kind, name, known)
    if not 0 <= seed < 2**31:
        raise InputError(
            f"--seed {seed} is out of range; give a whole number from 0 to 2147483647."
        )


def require_willing(models: Sequence[Model], table: Table) -> list[Model]:
    """The models that do not decline the table, of which there must be one, with their weights."""
    reasons = {model.name: model.declines(Problem.of(table)) for model in models}
    if all(reasons.values()):
        name, reason = next(iter(reasons.items()))
        raise InputError(f"{name} declines this table, as {reason}; choose other --models.")
    willing = [model for model in models if not reasons[model.name]]
    for fetch in filter(None, (model.pretrained for model in willing)):
        fetch(len(table.schema.classes))
    return willing


def require_like_fits(store: Store, arms: Sequence[Arm]) -> None:
    """An arm may add to its stored fits only if it would make them in the same way today."""
    by_key = {arm.key: arm for arm in arms}
    for key, params, identity in store.identities():
        arm = by_key.get(key.arm)
        if arm and arm.job(key.config, key.fold, params).identity != identity:
            what = "code" if is_plugin(key.model) else "encoding or training"
            what = "checkpoint" if arm.model.pretrained else what
            raise InputError(
                f"The {what} of {key.model} has changed since {store.folder} used it, and unlike "
                "fits are never mixed; leave it out of --models, or start a run with another --out."
            )
