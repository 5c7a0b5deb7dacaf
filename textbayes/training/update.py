"""Adding labelled documents to a fitted model whose counts are still there to add to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from textbayes.corpus.documents import Documents
from textbayes.corpus.features import WORDS, WordFeaturizer
from textbayes.corpus.targets import unite
from textbayes.errors import TextBayesError
from textbayes.learners.calibration import Calibration, is_possible, log_proportions
from textbayes.learners.examples import Examples, texts_with
from textbayes.learners.totals import placed
from textbayes.learners.views import BayesView
from textbayes.messages import counted, listed, note
from textbayes.models.classifier import Classifier
from textbayes.models.head import ClassHead
from textbayes.models.options import Options, is_auto
from textbayes.text.pruning import frequent
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting
from textbayes.training.increments import Increments
from textbayes.training.methods import METHODS, plan_for
from textbayes.training.plan import Plan
from textbayes.training.train import train_on

COUNTING_METHODS = [name for name, method in METHODS.items() if method.bayes]


def check_updatable(model: Classifier) -> BayesView:
    """The model's one view, if it is pure counts."""
    method, view = model.training.method, model.views[WORDS][0]
    if method not in COUNTING_METHODS:
        raise _needs_retraining(method)
    if len(model.views[WORDS]) > 1 or not isinstance(view, BayesView):
        raise TextBayesError(
            "This model learned from unlabelled documents or seed words, so it can't be updated and needs retraining. "
            "Train again on the old and new data together."
        )
    return view


def _needs_retraining(method: str) -> TextBayesError:
    return TextBayesError(
        f"A model of the method {method} is more than counts, so it can't be updated and needs retraining. "
        f"Train again on the old and new data together. The methods {listed(COUNTING_METHODS)} can be updated."
    )


def add_documents(increments: Increments, documents: Documents, options: Options) -> None:
    """`partial_fit` of texts. The method "auto" can't grow, so "multinomial" stands in for it."""
    if increments.last is not None:
        check_updatable(increments.last)
        options = replace(options, class_prior=increments.last.settings.restored().class_prior)
    options = replace(options, method="multinomial") if options.method == "auto" else options
    if options.method not in COUNTING_METHODS or options.seeds:
        raise TextBayesError(f"partial_fit takes no seeds, and only the methods {listed(COUNTING_METHODS)}. Use fit.")
    if np.size(options.alpha) > 1:
        raise TextBayesError("alpha has a number for each feature, so partial_fit can add no words. Use fit.")
    options.tokenizer(ngrams=1)
    if len(documents := labelled(documents)):
        increments.add(documents, documents.size, partial(_fit, options), _update, options.class_prior)


def labelled(documents: Documents) -> Documents:
    """A copy of those that have a label."""
    rows = np.flatnonzero(documents.labels >= 0)
    if len(rows) < len(documents):
        passed = counted(len(documents) - len(rows), "document")
        note(f"Passed over {passed} without a label. Only training learns from those.")
    return documents.take(rows)


def update(model: Classifier, documents: Documents) -> Classifier:
    """`model` with these labelled documents, and their new words and classes. What it chose in training stays."""
    view, plan = check_updatable(model), plan_for(model.settings.restored())
    classes, (old_classes, new_classes) = unite([model.classes, documents.classes])
    own, counts, fingerprints = Vocabulary.learn(documents.texts, model.vocabulary.tokenizer)
    # Features that the model knows are counted even where they are too rare here to join it.
    everything, (known, found) = Vocabulary.union([model.vocabulary, own])
    kept = np.zeros(len(everything), bool)
    kept[known] = True
    kept[found[_joining(model, own, texts_with(counts, fingerprints), kept[found], len(documents), plan)]] = True
    places = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    vocabulary, labels = everything.select(kept), new_classes.take(documents.labels)
    counts = counts.renumber(places.take(found), len(vocabulary))

    examples = Examples.of(counts, labels, documents.weights, len(classes), fingerprints)
    grown = added(view, examples, places.take(known), old_classes[:-1])
    calibration, prior = moved(model.head.calibration, view, grown, classes, old_classes[:-1], plan)
    sizes = examples.census.documents.copy()
    sizes[old_classes[:-1]] += model.training.class_sizes
    same_classes = len(classes) == len(model.labels)
    return replace(
        model,
        featurizers={WORDS: WordFeaturizer(vocabulary)},
        views={WORDS: (grown,)},
        head=ClassHead.of(classes, calibration, None if model.head.prior is None else prior),
        evidence=model.evidence if same_classes else None,
        familiarity=model.familiarity if same_classes else None,
        training=replace(model.training, documents=model.training.documents + len(labels), class_sizes=sizes.tolist()),
    )


def added(view: BayesView, examples: Examples, features: np.ndarray, classes: np.ndarray) -> BayesView:
    """`view` with the counts of `examples`, among whose features and classes its own have these rising numbers.

    Under tf-idf a known feature keeps its idf, which the sums already hold. A new one is in no earlier document.
    """
    old, weighting = view.bayes.sums, view.weighting
    if len(view.bayes.alpha) not in (1, examples.counts.width):
        raise TextBayesError("alpha has a number for each feature, so no feature can be added. Train again.")
    if weighting.scale is not None:
        documents = (old.sizes.sum() + examples.census.weight) / examples.unit
        scale = np.array(Weighting.fit(weighting.name, examples.frequencies / examples.unit, documents).scale)
        scale[features] = weighting.scale
        weighting = Weighting(weighting.name, scale)
    sums = placed(old, features, classes, examples.counts.width, examples.n_classes) + examples.sums(weighting)
    return BayesView(weighting, replace(view.bayes, sums=sums))


def moved(
    calibration: Calibration, old: BayesView, new: BayesView, classes: np.ndarray, places: np.ndarray, plan: Plan
) -> tuple[Calibration, np.ndarray]:
    """The calibration of `old` for `new`, among whose `classes` the old ones have these `places`, and the log prior.

    The temperature stays, and each bias moves with its class's prior.
    """
    options, prior = plan.options, plan.log_prior(classes, new.bayes.sums.sizes)
    if not options.calibrate:
        return plan.uncalibrated(prior), prior
    sizes = old.bayes.sums.sizes
    before = log_proportions(sizes if options.class_prior is None else np.exp(prior[places]))
    learned, trained = np.zeros(len(classes)), (sizes > 0) & is_possible(before)
    learned[places[trained]] = (calibration.bias - before)[trained]
    if len(new_classes := np.setdiff1d(np.flatnonzero(new.bayes.sums.sizes), places[sizes > 0])):
        names = listed(map(repr, classes[new_classes].tolist()))
        note(f"The probabilities were calibrated before there was {names}. Train on all the data to renew them.")
    return replace(calibration, bias=prior + learned), prior


def _fit(options: Options, batches: Sequence[Documents]) -> Classifier:
    return train_on(Documents.concat(batches), plan_for(options)).model


def _update(model: Classifier, batches: Sequence[Documents]) -> Classifier:
    return update(model, Documents.concat(batches))


def _joining(
    model: Classifier, own: Vocabulary, different: np.ndarray, known: np.ndarray, documents: int, plan: Plan
) -> np.ndarray:
    """Which of the new documents' features, each in `different` texts, join the model."""
    options = plan.options
    allowed = (different >= plan.features.words.fewest_texts(own)) & ~known
    if is_auto(options.ngrams):
        allowed &= own.lengths() <= model.vocabulary.lengths().max()
    room: Any = options.max_features and options.max_features - len(model.vocabulary)
    return np.zeros(len(own), bool) if room == 0 else frequent(different * allowed, documents, options.min_df, room)
