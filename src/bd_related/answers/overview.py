"""What the page needs to know of the whole tracker: the values of its filters, and whether anything has changed."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bd_related.cache import key_of
from bd_related.index.view import View

_MOST_VALUES = 200
_VECTOR_STEPS = 10  # so that the page refreshes ten times while vectors are built, and not for each batch


@dataclass(frozen=True)
class Revision:
    """`revision` changes whenever an answer might."""

    revision: str
    warnings: list[str]


@dataclass(frozen=True)
class Filters:
    """The values in use, the commonest first."""

    statuses: list[str]
    types: list[str]
    labels: list[str]


def revision_of(view: View, warnings: list[str]) -> Revision:
    snapshot = view.snapshot
    step = _VECTOR_STEPS * snapshot.embedded // max(len(snapshot.text_keys), 1)
    return Revision(f"{key_of(f'{snapshot.digest} {step}'):x}", warnings)


@lru_cache(maxsize=1)
def filters_of(view: View) -> Filters:
    statuses, types, labels = Counter[str](), Counter[str](), Counter[str]()
    for document in map(view.document, np.flatnonzero(view.exists).tolist()):
        statuses[document.status] += 1
        types[document.type] += 1
        labels.update(document.labels)
    return Filters(*([name for name, _ in counts.most_common(_MOST_VALUES)] for counts in (statuses, types, labels)))
