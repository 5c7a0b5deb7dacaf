"""The recipe for tree-augmented naive Bayes on the presence of words."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.errors import TextBayesError, choose
from textbayes.learners.calibration import Calibration, blend, softmax
from textbayes.learners.naive_bayes import Bernoulli
from textbayes.learners.sample import Sample
from textbayes.learners.tan.presence import PresenceTAN, fit_presence, most_informative
from textbayes.learners.tan.tree import Settings, check_size, most_features
from textbayes.learners.tuning import calibrated, class_prior, distinct_prior
from textbayes.learners.views import BayesView, View
from textbayes.messages import progress
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options, is_auto
from textbayes.text.pruning import frequent
from textbayes.training.fit import Fit
from textbayes.training.tan_batches import fit_in_passes

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork

SIZES = (300, 1200, 4800)
"""The numbers of words to try, in turn, when `max_features` is not given."""
_LARGE = 5000  # With more documents than this, three folds do as well as five.


def fit_tan(corpus: Corpus, options: Options) -> Fit:
    choose(dict.fromkeys(["auto", "binary"]), options.weighting, "weighting for TAN:")
    settings = Settings(forest=options.method == "tan-forest", alpha=None if is_auto(options.alpha) else options.alpha)
    prior = class_prior(options.class_prior, corpus.classes.tolist(), corpus.sizes)
    held_out = functools.cache(functools.partial(_held_out, corpus, settings))

    @functools.cache
    def loss(size: int) -> float:
        return blend([held_out(size)], corpus.labels[corpus.probes], distinct_prior(corpus), powers=[0.5]).loss

    if options.max_features is None:
        size, *larger = sorted({min(size, corpus.counts.width, most_features(corpus.n_classes)) for size in SIZES})
        while larger and loss(larger[0]) < loss(size):
            size = larger.pop(0)
    else:
        size = int(frequent(corpus.frequencies, 0, 0, options.max_features).sum())
        check_size(size, corpus.n_classes)

    scores = held_out(size) if options.calibrate or options.max_features is None else None
    calibration = calibrated(corpus, [held_out(size)], prior).calibration if options.calibrate else Calibration(prior)
    progress(f"Growing the tree of {size:,} words")
    if corpus.sampled is corpus:
        words, model = _fit(corpus, corpus.labels >= 0, size, settings)
    else:
        words = most_informative(corpus.sums(corpus.weighting("binary")), size)
        model = fit_in_passes(corpus.select(words), corpus.unit, settings)
    chosen = {"words": size, "arcs": int((model.tree.parents >= 0).sum())}
    return Fit(corpus.vocabulary.select(words), (model,), calibration, scores, chosen)


def as_tan(views: Sequence[View]) -> PresenceTAN:
    """A classifier's `views` as a network over the presence of its features, if they are one."""
    match views:
        case [PresenceTAN() as model]:
            return model
        case [BayesView(bayes=Bernoulli() as bayes)]:
            return PresenceTAN.from_bernoulli(bayes.sums, bayes.alpha[0])
    raise TextBayesError(
        "This model is not a network over the presence of words. Use the method tan or bernoulli, "
        'and em="off" if some documents have no label.'
    )


def as_network(classifier: Classifier) -> "BayesianNetwork":
    """The network with the classifier's uncalibrated posteriors."""
    prior = classifier.calibration.bias if classifier.prior is None else classifier.prior
    return as_tan(classifier.views).network(classifier.vocabulary.names(), classifier.labels, softmax(prior[None])[0])


def _fit(sample: Sample, used: np.ndarray, size: int, settings: Settings) -> tuple[np.ndarray, PresenceTAN]:
    """The `size` words that say most about the class in the `used` documents, and their TAN."""
    part = sample if used.all() else sample.take(np.flatnonzero(used))
    words = most_informative(part.sums(part.weighting("binary")), size)
    weights = part.weights / sample.unit
    return words, fit_presence(part.counts.select(words), part.labels, weights, part.n_classes, settings)


def _held_out(sample: Sample, settings: Settings, size: int) -> np.ndarray:
    """The probes' scores. Words, tree and tables are all learned afresh without each fold."""
    progress(f"Cross-validating a tree of {size:,} words")
    folds = sample.folds(3 if len(sample.distinct) > _LARGE else 5)
    scores = np.zeros((len(sample.probes), sample.n_classes))
    for fold in np.unique(folds[sample.probes]):
        words, model = _fit(sample, (folds >= 0) & (folds != fold), size, settings)
        tested = folds[sample.probes] == fold
        scores[tested] = model.scores(sample.counts.take(sample.probes[tested]).select(words))
    return scores
