"""A user's own PyTorch module, trained by the same loop as the built-in networks."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial

from torch import Tensor, nn

from tabduel.models.networks.base import CyclingSettings, Network, Shape
from tabduel.models.networks.learner import NetworkLearner
from tabduel.models.source import require_same_source
from tabduel.models.space import Params


class _Wrapped(Network):
    def __init__(self, module: nn.Module, outputs: int) -> None:
        super().__init__()
        self.module, self.outputs = module, outputs

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        output = self.module(numeric, codes)
        if output.ndim not in (2, 3) or (len(output), output.shape[-1]) != (
            len(numeric),
            self.outputs,
        ):
            wanted = (len(numeric), self.outputs)  # any other might broadcast in silence
            raise ValueError(f"forward must give the shape {wanted}, not {tuple(output.shape)}")
        return output


class _ModuleSettings(CyclingSettings):
    make: Callable[..., nn.Module]  # no field, as it is no hyperparameter

    def build(self, shape: Shape) -> Network:
        return _Wrapped(self.make(shape.numeric, shape.cardinalities, shape.outputs), shape.outputs)


class ModuleLearner(NetworkLearner):
    """Hyperparameters of training go to the loop, and the others to the module's constructor."""

    settings: _ModuleSettings

    def __init__(self, module: type, source: str, params: Params, classes: int, seed: int) -> None:
        training = {field.name for field in fields(_ModuleSettings)}
        own = {name: each for name, each in params.items() if name not in training}
        super().__init__(
            _ModuleSettings, {n: params[n] for n in params if n in training}, classes, seed
        )
        self.settings.make = partial(module, **own)
        self.params, self.module, self.source = self.params | own, module, source

    def warm_up(self) -> None:
        require_same_source(self.module, self.source)
        super().warm_up()
