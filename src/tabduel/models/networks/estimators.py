"""Each network as a scikit-learn classifier and regressor. TabNet's are in its own package."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from tabduel.models.encoding import Encoding
from tabduel.models.networks.cnn_1d import CNN1DSettings
from tabduel.models.networks.dnf_net import DNFNetSettings
from tabduel.models.networks.estimator import Classifier, Regressor
from tabduel.models.networks.ft_transformer import FTTransformerSettings
from tabduel.models.networks.mlp import MLPSettings
from tabduel.models.networks.node import NODESettings
from tabduel.models.networks.realmlp import (
    REGRESSION_ACTIVATION,
    REGRESSION_RATE,
    UNSCALED,
    RealMLPSettings,
)
from tabduel.models.networks.resnet import ResNetSettings
from tabduel.models.networks.saint import SAINTSettings
from tabduel.models.networks.tabm import TabMSettings
from tabduel.models.networks.terrace.model import TerraceSettings


@dataclass(kw_only=True, eq=False, repr=False)
class MLPClassifier(Classifier, MLPSettings):
    """A multilayer perceptron with piecewise-linear embeddings, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class MLPRegressor(Regressor, MLPSettings):
    """A multilayer perceptron with piecewise-linear embeddings, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class ResNetClassifier(Classifier, ResNetSettings):
    """A residual network with piecewise-linear embeddings, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class ResNetRegressor(Regressor, ResNetSettings):
    """A residual network with piecewise-linear embeddings, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class FTTransformerClassifier(Classifier, FTTransformerSettings):
    """A transformer over a row's columns, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class FTTransformerRegressor(Regressor, FTTransformerSettings):
    """A transformer over a row's columns, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class SAINTClassifier(Classifier, SAINTSettings):
    """A transformer over columns and over stored training rows, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class SAINTRegressor(Regressor, SAINTSettings):
    """A transformer over columns and over stored training rows, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class NODEClassifier(Classifier, NODESettings):
    """An ensemble of differentiable oblivious trees, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class NODERegressor(Regressor, NODESettings):
    """An ensemble of differentiable oblivious trees, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class DNFNetClassifier(Classifier, DNFNetSettings):
    """An ensemble of soft Boolean formulas, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class DNFNetRegressor(Regressor, DNFNetSettings):
    """An ensemble of soft Boolean formulas, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class CNN1DClassifier(Classifier, CNN1DSettings):
    """A convolutional network on a learnt arrangement of the columns, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class CNN1DRegressor(Regressor, CNN1DSettings):
    """A convolutional network on a learnt arrangement of the columns, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class TabMClassifier(Classifier, TabMSettings):
    """TabM with piecewise-linear embeddings, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class TabMRegressor(Regressor, TabMSettings):
    """TabM with piecewise-linear embeddings, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class TerraceClassifier(Classifier, TerraceSettings):
    """Gated staircase embeddings with a resolution for each column, for classes."""


@dataclass(kw_only=True, eq=False, repr=False)
class TerraceRegressor(Regressor, TerraceSettings):
    """Gated staircase embeddings with a resolution for each column, for numbers."""


@dataclass(kw_only=True, eq=False, repr=False)
class RealMLPClassifier(Classifier, RealMLPSettings):
    """A perceptron with periodic embeddings and tuned schedules, for classes."""

    encoding: ClassVar[Encoding] = UNSCALED


@dataclass(kw_only=True, eq=False, repr=False)
class RealMLPRegressor(Regressor, RealMLPSettings):
    """A perceptron with periodic embeddings and tuned schedules, for numbers."""

    activation: Literal["relu", "selu", "mish"] = REGRESSION_ACTIVATION
    learning_rate: float = REGRESSION_RATE

    encoding: ClassVar[Encoding] = UNSCALED
