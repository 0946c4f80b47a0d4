"""Fitting whether two texts are about one matter, and whether one reverses the other, on model-written pairs."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from bd_related.judge.matter import MATTER, gist_of, matter_features
from bd_related.judge.reversal import REVERSAL, reversal_features
from bd_related.judge.weights import Weights
from training.trackers import table

_C = 10.0


def fit_pairs() -> dict[str, Weights]:
    titles, statements = table("title-pairs.tsv"), table("statement-pairs.tsv")
    alike = [matter_features(gist_of(pair["earlier"]), gist_of(pair["later"])) for pair in titles]
    opposed = [reversal_features(pair["later"], pair["earlier"]) for pair in statements]
    return {
        MATTER: fit_logistic(MATTER, alike, [pair["label"] == "same" for pair in titles]),
        REVERSAL: fit_logistic(REVERSAL, opposed, [pair["label"] == "reverses" for pair in statements]),
    }


def fit_logistic(name: str, features: list[dict[str, float]], truth: list[bool]) -> Weights:
    matrix, model = np.array([list(row.values()) for row in features]), LogisticRegression(C=_C, fit_intercept=False)
    print(f"{name}: F1 {cross_val_score(model, matrix, truth, scoring='f1').mean():.3f} in five folds")
    return Weights(dict(zip(features[0], model.fit(matrix, truth).coef_[0].round(3).tolist(), strict=True)))
