"""Adding labelled documents to a fitted model whose counts are still there to add to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from textbayes.corpus.corpus import fewest_texts
from textbayes.corpus.documents import Documents, unite
from textbayes.errors import TextBayesError
from textbayes.learners.calibration import Calibration, log_shares
from textbayes.learners.sample import Sample, texts_with
from textbayes.learners.totals import placed
from textbayes.learners.tuning import class_prior, uncalibrated
from textbayes.learners.views import BayesView
from textbayes.messages import counted, listed, note
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options, is_auto
from textbayes.text.pruning import frequent
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting
from textbayes.training.increments import Increments
from textbayes.training.train import train_on_documents

COUNTING_METHODS = ("multinomial", "complement", "bernoulli")
_NO_EM = {"kind": "off"}


def check_updatable(model: Classifier) -> BayesView:
    """The model's one view, if it is pure counts."""
    method, view = model.summary["method"], model.views[0]
    if method not in COUNTING_METHODS:
        raise _needs_retraining(method)
    if len(model.views) > 1 or not isinstance(view, BayesView) or model.summary["chosen"].get("em", _NO_EM) != _NO_EM:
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
        options = replace(options, class_prior=Options.restored(increments.last.summary["options"]).class_prior)
    options = replace(options, method="multinomial") if options.method == "auto" else options
    if options.method not in COUNTING_METHODS or options.seeds:
        raise TextBayesError(f"partial_fit takes no seeds, and only the methods {listed(COUNTING_METHODS)}. Use fit.")
    if np.size(options.alpha) > 1:
        raise TextBayesError("alpha has a number for each feature, so partial_fit can add no words. Use fit.")
    options.tokenizer(ngrams=1)
    if len(documents := labelled(documents)):
        increments.add(documents, int(documents.sizes.sum()), partial(_fit, options), _update, options.class_prior)


def labelled(documents: Documents) -> Documents:
    """A copy of those that have a label."""
    rows = np.flatnonzero(documents.labels >= 0)
    if len(rows) < len(documents):
        passed = counted(len(documents) - len(rows), "document")
        note(f"Passed over {passed} without a label. Only training learns from those.")
    return documents.take(rows)


def update(model: Classifier, documents: Documents) -> Classifier:
    """`model` with these labelled documents, and their new words and classes. What it chose in training stays."""
    view, options = check_updatable(model), Options.restored(model.summary["options"])
    classes, (old_classes, new_classes) = unite([model.classes, documents.classes])
    own, counts, fingerprints = Vocabulary.learn(documents.texts, model.vocabulary.tokenizer)
    # Features that the model knows are counted even where they are too rare here to join it.
    everything, (known, found) = Vocabulary.union([model.vocabulary, own])
    kept = np.zeros(len(everything), bool)
    kept[known] = True
    kept[found[_joining(model, own, texts_with(counts, fingerprints), kept[found], len(documents), options)]] = True
    places = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    vocabulary, labels = everything.select(kept), new_classes.take(documents.labels)
    counts = counts.renumber(places.take(found), len(vocabulary))

    sample = Sample(counts, labels, documents.weights, fingerprints, len(classes), np.ones(len(vocabulary), bool))
    grown = added(view, sample, places.take(known), old_classes[:-1])
    calibration, prior = moved(model.calibration, view, grown, classes, old_classes[:-1], options)
    sizes = sample.documents[1:].copy()
    sizes[old_classes[:-1]] += model.summary["class_sizes"]
    return replace(
        model,
        vocabulary=vocabulary,
        labels=classes.tolist(),
        label_type="" if classes.dtype.kind == "U" else classes.dtype.name,
        views=(grown,),
        calibration=calibration,
        prior=None if model.prior is None else prior,
        evidence=model.evidence if len(classes) == len(model.labels) else None,
        familiarity=model.familiarity if len(classes) == len(model.labels) else None,
        summary=model.summary | {"documents": model.summary["documents"] + len(labels), "class_sizes": sizes.tolist()},
    )


def added(view: BayesView, sample: Sample, features: np.ndarray, classes: np.ndarray) -> BayesView:
    """`view` with the counts of `sample`, among whose features and classes its own have these rising numbers.

    Under tf-idf a known feature keeps its idf, which the sums already hold. A new one is in no earlier document.
    """
    old, weighting = view.bayes.sums, view.weighting
    if len(view.bayes.alpha) not in (1, sample.counts.width):
        raise TextBayesError("alpha has a number for each feature, so no feature can be added. Train again.")
    if weighting.scale is not None:
        documents = (old.sizes.sum() + sample.weight) / sample.unit
        scale = np.array(Weighting.fit(weighting.name, sample.frequencies / sample.unit, documents).scale)
        scale[features] = weighting.scale
        weighting = Weighting(weighting.name, scale)
    sums = placed(old, features, classes, sample.counts.width, sample.n_classes) + sample.sums(weighting)
    return BayesView(weighting, replace(view.bayes, sums=sums))


def moved(
    calibration: Calibration, old: BayesView, new: BayesView, classes: np.ndarray, places: np.ndarray, options: Options
) -> tuple[Calibration, np.ndarray]:
    """The calibration of `old` for `new`, among whose `classes` the old ones have these `places`, and the log prior.

    The temperature stays, and each bias moves with its class's prior.
    """
    prior = class_prior(options.class_prior, classes.tolist(), new.bayes.sums.sizes)
    if not options.calibrate:
        return uncalibrated(options.method, prior, options.class_prior is not None), prior
    sizes = old.bayes.sums.sizes
    before = log_shares(sizes if options.class_prior is None else np.exp(prior[places]))
    learned, trained = np.zeros(len(classes)), (sizes > 0) & (before > -1e29)
    learned[places[trained]] = (calibration.bias - before)[trained]
    if len(new_classes := np.setdiff1d(np.flatnonzero(new.bayes.sums.sizes), places[sizes > 0])):
        names = listed(map(repr, classes[new_classes].tolist()))
        note(f"The probabilities were calibrated before there was {names}. Train on all the data to renew them.")
    return replace(calibration, bias=prior + learned), prior


def _fit(options: Options, batches: Sequence[Documents]) -> Classifier:
    return train_on_documents(Documents.concat(batches), options)


def _update(model: Classifier, batches: Sequence[Documents]) -> Classifier:
    return update(model, Documents.concat(batches))


def _joining(
    model: Classifier, own: Vocabulary, different: np.ndarray, known: np.ndarray, documents: int, options: Options
) -> np.ndarray:
    """Which of the new documents' features, each in `different` texts, join the model."""
    allowed = (different >= fewest_texts(own, options)) & ~known
    if is_auto(options.ngrams):
        allowed &= own.lengths() <= model.vocabulary.lengths().max()
    room: Any = options.max_features and options.max_features - len(model.vocabulary)
    return np.zeros(len(own), bool) if room == 0 else frequent(different * allowed, documents, options.min_df, room)
