"""The fitted linear models, by name. Only the roles' weights, which are hashed, stand in a file of their own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
EVEN = 0.5  # the chance from which an answer is yes

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Weights:
    """One model. `signals` weighs the features; a model that ranks has a second sum, `confidence`, for its chance."""

    signals: Mapping[str, float]
    confidence: Mapping[str, float] = field(default_factory=dict)


Models = Mapping[str, Weights]


@cache
def shipped_models() -> Models:
    return {name: Weights(**weights) for name, weights in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def weighted_sum(weights: Mapping[str, float], features: Mapping[str, Values]) -> Values:
    size = len(next(iter(features.values())))
    return sum((weight * features[name] for name, weight in weights.items()), np.zeros(size))


def logistic(log_odds: Values) -> Values:
    chances: Values = (1 + np.tanh(log_odds / 2)) / 2
    return chances


def chance_by(model: str, features: Mapping[str, float]) -> float:
    """The chance that a shipped logistic regression gives one case."""
    columns = {name: np.array([value], float) for name, value in features.items()}
    return float(logistic(weighted_sum(shipped_models()[model].signals, columns))[0])
