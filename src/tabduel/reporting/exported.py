"""What `export` wrote, and what that costs beside the run's own model."""

from dataclasses import dataclass
from pathlib import Path

from tabduel.metrics import Metric
from tabduel.reporting.format import counted, duration, listed, number


@dataclass(frozen=True)
class Export:
    path: Path
    size: int  # bytes
    weights: dict[str, float]  # by `model#config`
    fits: int
    loss_ratio: float  # its held-out loss over that of the run's model
    metric: Metric
    row_seconds: tuple[float, float] | None  # if compact: for one row, its own and the run's
    left_out: list[str]  # the models that would have held training rows
    holding_rows: list[str]  # those that are in it and do, or as plug-ins may

    def sentences(self) -> list[str]:
        members = listed(f"{name} ({weight:.0%})" for name, weight in self.weights.items())
        size = f"{number(self.size / 1e6, 2)} MB"
        said = [f"Wrote {self.path} ({size}): {counted(self.fits, 'fit')} of {members}."]
        if left_out := [name for name in self.left_out if name not in self.holding_rows]:
            said.append(f"It leaves out {listed(left_out)}, which would hold training rows.")
        if self.holding_rows:
            said.append(
                f"It may hold rows of your table, within {listed(self.holding_rows)}; "
                "share it only as you would the table."
            )
        if self.row_seconds or left_out:
            loss = f"1 − {self.metric.label}" if self.metric.higher_is_better else self.metric.label
            change = f"{abs(self.loss_ratio - 1):.1%} {'above' if self.loss_ratio > 1 else 'below'}"
            said.append(f"On held-out rows, its {loss} is {change} that of the run's own model.")
        if self.row_seconds:
            own, whole = map(duration, self.row_seconds)
            said.append(f"Its fits take {own} for one row, in place of {whole}.")
        return said
