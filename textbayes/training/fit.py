"""What a training recipe returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.calibration import Calibration
from textbayes.learners.views import View
from textbayes.models.options import Options
from textbayes.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Fit:
    vocabulary: Vocabulary
    """The corpus's, or the part of it that the views use."""
    views: tuple[View, ...]
    calibration: Calibration
    held_out: np.ndarray | None
    """The summed scores of the corpus's `probes`, before calibration, each from a fit that didn't see it."""
    chosen: dict[str, Any]
    """What the recipe decided, as JSON values."""
    importance: np.ndarray | None = None
    """A weight for each probe, where the labels' proportions are not those of the documents to come."""
    sizes: np.ndarray | None = None
    """The classes' sizes among those documents."""


Recipe = Callable[[Corpus, Options], Fit]
