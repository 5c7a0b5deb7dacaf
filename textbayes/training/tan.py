"""The expert of tree-augmented naive Bayes on the presence of words."""

import functools

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.corpus.targets import Classes
from textbayes.errors import choose
from textbayes.learners.calibration import held_out_loss
from textbayes.learners.examples import Examples
from textbayes.learners.tan.presence import PresenceTAN, fit_presence, most_informative
from textbayes.learners.tan.tree import Settings, check_size, most_features
from textbayes.messages import progress
from textbayes.models.options import is_auto
from textbayes.text.pruning import frequent
from textbayes.training.plan import BlockView, Fit, Plan

SIZES = (300, 1200, 4800)
"""The numbers of words to try, in turn, when `max_features` is not given."""
_MANY_TEXTS = 5000  # With more than this, three folds do as well as five.


def fit_tan(corpus: Corpus[Classes], plan: Plan) -> Fit:
    options, words = plan.options, corpus.words
    choose(dict.fromkeys(["auto", "binary"]), options.weighting, "weighting for TAN:")
    settings = Settings(forest=plan.method.forest, alpha=None if is_auto(options.alpha) else options.alpha)
    held_out = functools.cache(functools.partial(_held_out, words, settings))

    @functools.cache
    def loss(size: int) -> float:
        return held_out_loss(words.holdout, held_out(size))

    if options.max_features is None:
        size, *larger = sorted({min(size, words.counts.width, most_features(words.n_classes)) for size in SIZES})
        while larger and loss(larger[0]) < loss(size):
            size = larger.pop(0)
    else:
        size = int(frequent(words.frequencies, 0, 0, options.max_features).sum())
        check_size(size, words.n_classes)

    wants_scores = options.calibrate or options.distil or options.max_features is None
    scores = held_out(size) if wants_scores else None
    progress(f"Growing the tree of {size:,} words")
    columns, model = _fit(words, size, words.unit, settings)
    chosen = {"words": size, "arcs": int((model.tree.parents >= 0).sum())}
    return Fit("tan", (BlockView(model, columns),), scores, chosen=chosen)


def _fit(examples: Examples, size: int, unit: float, settings: Settings) -> tuple[np.ndarray, PresenceTAN]:
    """The `size` words that say most about the class, and their TAN."""
    columns = most_informative(examples.sums(examples.weighting("binary")), size)
    return columns, fit_presence(examples.select(columns), unit, settings)


def _held_out(examples: Examples, settings: Settings, size: int) -> np.ndarray:
    """The scores of the held-out rows. Words, tree and tables are all learned afresh without each fold."""
    progress(f"Cross-validating a tree of {size:,} words")
    holdout = examples.holdout
    scores = np.zeros((len(holdout.rows), holdout.n_classes))
    for learned, tested in holdout.splits(3 if len(holdout.distinct) > _MANY_TEXTS else 5):
        wanted = np.isin(holdout.rows, tested)
        if wanted.any():
            columns, model = _fit(examples.take(learned[holdout.labels[learned] >= 0]), size, examples.unit, settings)
            scores[wanted] = model.scores(examples.counts.take(holdout.rows[wanted]).select(columns))
    return scores
