"""Training a text regression. The evidence sets the penalty, and held-out texts set the width of the intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from textbayes.compiled import in_threads
from textbayes.corpus.corpus import fewest_texts
from textbayes.corpus.lengths import Scaling, measure
from textbayes.corpus.reservoir import sample_targets
from textbayes.corpus.targets import read_targets, texts_and_targets
from textbayes.errors import TextBayesError
from textbayes.labels import sample_weights
from textbayes.learners.regression.covariance import diagonal_variances
from textbayes.learners.regression.marginal_likelihood import Variances
from textbayes.learners.regression.observations import Observations
from textbayes.learners.regression.posterior import form_of, infer
from textbayes.learners.sample import texts_with
from textbayes.messages import note, progress
from textbayes.models.options import Options
from textbayes.models.regressor import SETTINGS, Line, Regressor, Training
from textbayes.sparse import Rows
from textbayes.text import strings
from textbayes.text.pruning import frequent
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting

if TYPE_CHECKING:
    from textbayes.datasets.records import ReadOptions

LEAST_PENALTY = 0.2
"""Rare features can stand in for the noise, and the evidence then asks for no penalty, which predicts worse."""
EXACT_UP_TO = 300
"""With more documents the iterative solver is faster, and its random traces are steady."""
FOLDS = 5
ENOUGH_HELD_OUT = 2000
_PRIOR_ERRORS = 4
"""The noise that the evidence found counts as this many held-out errors."""


@dataclass(frozen=True, eq=False)
class _Sample:
    """Training documents. Copies of a text share a group, and count once wherever features are chosen or scaled."""

    counts: Rows
    measures: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    groups: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Sample":
        counts = self.counts.take(np.flatnonzero(chosen))
        return _Sample(counts, self.measures[chosen], self.targets[chosen], self.weights[chosen], self.groups[chosen])

    def select(self, features: np.ndarray) -> "_Sample":
        return replace(self, counts=self.counts.select(features))

    def frequencies(self) -> tuple[np.ndarray, int]:
        """How many different texts have each feature, and how many there are."""
        return texts_with(self.counts, self.groups), len(np.unique(self.groups))

    def features(self, vocabulary: Vocabulary, options: Options) -> np.ndarray:
        """The columns worth keeping."""
        frequencies, texts = self.frequencies()
        allowed = frequencies * (frequencies >= fewest_texts(vocabulary, options))
        return np.flatnonzero(frequent(allowed, texts, options.min_df, options.max_features))


class _HeldOut(NamedTuple):
    """For each held-out document: its error, and `Line.widths`, `Line.trust` and its weight."""

    errors: np.ndarray
    widths: np.ndarray
    trust: np.ndarray
    weights: np.ndarray

    def noise(self, expected: float) -> float:
        """The mean of the noise variance, given these errors and a weak inverse-gamma prior around `expected`."""
        share = self.weights * self.trust**2
        squares = share @ (self.errors**2 / self.widths) + _PRIOR_ERRORS * expected
        return float(squares / (share.sum() + _PRIOR_ERRORS - 2))

    def rmse(self) -> float | None:
        return float(np.sqrt(np.average(self.errors**2, weights=self.weights))) if len(self.errors) else None


def train_regressor(texts: Any, targets: Any, options: Options, weights: Any = None) -> Regressor:
    """Documents without a target, or of weight 0, are left out. Only the ratios of `weights` matter."""
    settings = options.changed()
    if unused := settings.keys() - set(SETTINGS):
        raise TextBayesError(f"The setting {min(unused)} is for classes. Leave it out to predict a number.")
    texts, targets, weights = _usable(*texts_and_targets(texts, targets), weights)
    progress("Counting words")
    vocabulary, sample = _counted(texts, targets, weights, options)
    progress("Fitting")
    line, penalty = _fit(sample, Variances(least_penalty=LEAST_PENALTY))
    progress("Checking on held-out texts")
    held = _held_out(sample, vocabulary, options, penalty)
    lowest, highest = float(targets.min()), float(targets.max())
    training = Training(len(targets), lowest, highest, penalty, len(held.errors), held.rmse(), settings)
    return Regressor(vocabulary, replace(line, noise=held.noise(line.noise)), training)


def train_regressor_on_files(data: Sequence[str], reading: "ReadOptions", options: Options) -> Regressor:
    progress("Reading")
    first = next(batches := read_targets(data, reading))
    texts, targets, weights = sample_targets((batch.texts, numbers) for batch, numbers in chain([first], batches))
    model = train_regressor(texts, targets, options, weights)
    settings = model.training.settings | replace(first[0].roles, label=None).remembered()
    return replace(model, training=replace(model.training, settings=settings), target=str(reading.target))


def _usable(texts: strings.Texts, targets: np.ndarray, weights: Any) -> tuple[strings.Texts, np.ndarray, np.ndarray]:
    weights = sample_weights(weights, len(targets))
    rows = np.flatnonzero(~np.isnan(targets) & (weights > 0))
    if len(rows) < 2:
        raise TextBayesError(f"Predicting a number takes at least 2 documents with a target, not {len(rows)}.")
    if missing := np.count_nonzero(np.isnan(targets)):
        note(f"Left out {missing:,} of the {len(targets):,} documents, for want of a target.")
    weights = weights[rows] / weights[rows].max()
    return texts if len(rows) == len(texts) else strings.take(texts, rows), targets[rows], weights / weights.mean()


def _counted(
    texts: strings.Texts, targets: np.ndarray, weights: np.ndarray, options: Options
) -> tuple[Vocabulary, _Sample]:
    tokenizer = options.tokenizer(ngrams=2, punctuation=True)
    vocabulary, counts, fingerprints = Vocabulary.learn(texts, tokenizer, repeated=True)
    groups = np.unique(fingerprints, return_inverse=True)[1]
    sample = _Sample(counts, measure(texts, tokenizer.html), targets, weights, groups)
    if not len(kept := sample.features(vocabulary, options)):
        cause = "min_df leaves none of the words" if len(vocabulary) else "The documents have no words"
        raise TextBayesError(f"{cause} to learn from.")
    return vocabulary.select(kept), sample.select(kept)


def _side_by_side(rows: Rows, dense: np.ndarray) -> sparse.csr_array:
    """`sparse.hstack`, without the extra copy of all the rows that it holds."""
    count, more = dense.shape
    ends = np.repeat(rows.indptr[1:], more)
    indices = np.insert(rows.indices, ends, np.tile(rows.width + np.arange(more), count))
    values = np.insert(rows.values, ends, dense.ravel())
    return sparse.csr_array(Rows(rows.indptr + more * np.arange(count + 1), indices, values, rows.width + more).csr())


def _fit(sample: _Sample, known: Variances) -> tuple[Line, float]:
    """The line through all the columns of `sample`, and its penalty."""
    weighting, scaling = Weighting.fit("tfidf", *sample.frequencies()), Scaling.fit(sample.measures)
    X = _side_by_side(weighting.apply(sample.counts), scaling.apply(sample.measures))
    seen = Observations(X, sample.targets, sample.weights)
    exact = len(sample.targets) <= EXACT_UP_TO and known.fixed_penalty is None
    posterior = infer(form_of("dual" if exact else "iterative", seen, known), seen, known)
    line = Line(
        weighting,
        scaling,
        weights=posterior.mean,
        doubts=diagonal_variances(seen, posterior.penalty),
        intercept=posterior.intercept,
        noise=posterior.noise,
        level=seen.target_mean,
        spread=float(seen.targets @ seen.targets / seen.count),
        enough=max(float(np.quantile(np.diff(sample.counts.indptr), 0.05)) / 2, 1.0),
    )
    return line, posterior.penalty


def _held_out(sample: _Sample, vocabulary: Vocabulary, options: Options, penalty: float) -> _HeldOut:
    """Cross-validation, over as many folds as it takes to hold out enough documents. Copies share a fold.

    Leaving rows out of the finished matrix would be cheaper, but would keep the features that they brought in.
    """

    def of_fold(fold: int) -> np.ndarray:
        inside = sample.groups % FOLDS == fold
        train = sample.take(~inside)
        kept = train.features(vocabulary, options)
        train, test = train.select(kept), sample.take(inside).select(kept)
        line, _ = _fit(train, Variances(noise=1.0, penalty=penalty))  # With the noise given, no spectrum is needed.
        errors = test.targets - line.means(test.counts, test.measures)
        return np.array([errors, line.widths(test.counts, test.measures), line.trust(test.counts), test.weights])

    texts = sample.groups.max() + 1
    folds = min(FOLDS, texts, -(-ENOUGH_HELD_OUT * FOLDS // texts)) if texts > 1 else 0
    return _HeldOut(*np.hstack([np.empty((4, 0)), *in_threads(of_fold, range(folds))]))
