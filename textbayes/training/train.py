"""Texts and labels in, a fitted classifier out."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.corpus.documents import Documents
from textbayes.corpus.executors import Batches, LocalBatches
from textbayes.corpus.reservoir import is_large
from textbayes.corpus.streaming import Naming, is_one_pass, stream_corpus
from textbayes.errors import TextBayesError, choose
from textbayes.labels import encode_distinct, respelled
from textbayes.learners.tuning import class_prior
from textbayes.messages import listed, note, progress
from textbayes.models.classifier import Classifier, Evidence
from textbayes.models.familiarity import Familiarity
from textbayes.models.options import Options
from textbayes.text import strings
from textbayes.text.seeds import seed_lists
from textbayes.text.tokens import Tokenizer
from textbayes.training.checks import Checks
from textbayes.training.fit import Fit, Recipe

_SHORT_TEXT = 300


@dataclass(frozen=True)
class Method:
    """A recipe, as `module.function` of this package so that only the one in use is imported, and its n-grams."""

    home: str
    ngrams: int = 2

    @property
    def recipe(self) -> Recipe:
        module, function = self.home.split(".")
        return getattr(import_module(f"textbayes.training.{module}"), function)


METHODS = {
    "auto": Method("auto.fit_auto"),
    "multinomial": Method("bayes.fit_bayes"),
    "complement": Method("bayes.fit_bayes"),
    "bernoulli": Method("bayes.fit_bayes"),
    "tan": Method("tan.fit_tan", ngrams=1),
    "tan-forest": Method("tan.fit_tan", ngrams=1),
    "boosted": Method("boosted.fit_boosted"),
}


def train(texts: Any, labels: Any, options: Options, weights: Any = None) -> Classifier:
    """Fit a classifier. `labels` may be None where there are seed words."""
    return train_on_documents(checked_documents(texts, labels, options, weights), options)


def train_on_documents(documents: Documents, options: Options) -> Classifier:
    """Documents in memory are counted in batches too, unless the recipe is going to need all their rows."""
    classes = documents.classes
    if is_large(documents.sizes.sum()) or (is_one_pass(options) and (documents.labels >= 0).all()):
        numbers = {label: number for number, label in enumerate(classes.tolist())}
        return train_on_batches(LocalBatches(documents.slices), options, lambda _: (classes, numbers))
    documents, _ = documents.informative()
    corpus = whole_corpus(documents, options)
    fit = fit_corpus(corpus, options)
    if documents.places:
        Checks(corpus, documents.places).warn(fit)
    return assemble(corpus, fit, options)


def train_on_batches(batches: Batches, options: Options, naming: Naming) -> Classifier:
    """A large corpus has words enough, however short its texts, so it is read as long texts are."""
    tokenizer = options.tokenizer(ngrams=choose(METHODS, options.method, "method").ngrams)
    found = stream_corpus(batches, options, tokenizer, naming)
    corpus = found if isinstance(found, Corpus) else whole_corpus(found.informative()[0], options)
    return assemble(corpus, fit_corpus(corpus, options), options)


def read_corpus(texts: Any, labels: Any, options: Options, weights: Any = None) -> Corpus:
    """Check the inputs and count the texts, with a row for each. Documents of weight 0 are left out."""
    return whole_corpus(checked_documents(texts, labels, options, weights), options)


def class_numbers(names: dict[Any, Any], options: Options) -> tuple[np.ndarray, dict[Any, int]]:
    """The classes and each label's class number, given the name of each label's class."""
    labels = list(names.values())
    classes, numbers = encode_distinct(labels, respelled(seed_lists(options.seeds), labels))
    check_classes(classes)
    return classes, dict(zip(names, numbers.tolist(), strict=True))


def checked_documents(texts: Any, labels: Any, options: Options, weights: Any) -> Documents:
    texts = strings.as_texts(texts)
    if not len(texts):
        raise TextBayesError("There are no documents to learn from.")
    documents = Documents.of(texts, labels, weights)
    if seed_lists(options.seeds):
        documents = documents.numbered(*class_numbers({name: name for name in documents.classes.tolist()}, options))
    check_classes(documents.classes)
    return documents


def whole_corpus(documents: Documents, options: Options) -> Corpus:
    progress(f"Counting the words of {len(documents):,} documents")
    tokenizer = tokenizer_for(documents.texts, options)
    return Corpus.of(documents.texts, documents.labels, documents.classes, documents.weights, tokenizer, options)


def check_classes(classes: np.ndarray) -> None:
    if not len(classes):
        raise TextBayesError("No document has a label. Label a few of each class, or give seed words.")
    if len(classes) == 1:
        raise TextBayesError(f"There is only one class, {classes.tolist()[0]!r}. A classifier needs at least two.")


def tokenizer_for(texts: strings.Texts, options: Options) -> Tokenizer:
    """Short texts have few words to go on, so for those the default method also reads pieces and punctuation."""
    ngrams = choose(METHODS, options.method, "method").ngrams
    if options.method == "auto" and strings.sizes(texts).mean() < _SHORT_TEXT:
        return options.tokenizer(ngrams=ngrams, char_ngrams=4, punctuation=True)
    return options.tokenizer(ngrams=ngrams)


def fit_corpus(corpus: Corpus, options: Options) -> Fit:
    recipe = choose(METHODS, options.method, "method").recipe
    if options.seeds or options.em != Options.em or (corpus.labels < 0).any():
        from textbayes.training.few_labels import learn_from_unlabelled

        return learn_from_unlabelled(corpus, _for_classes(options, corpus), recipe)
    return recipe(corpus, options)


def _for_classes(options: Options, corpus: Corpus) -> Options:
    seeds = respelled(seed_lists(options.seeds), corpus.classes.tolist())
    return replace(options, seeds=seeds) if seeds else options


def assemble(corpus: Corpus, fit: Fit, options: Options) -> Classifier:
    """Join a recipe's result with the classes, the held-out evidence and a summary."""
    labels, evidence = corpus.classes.tolist(), None
    if fit.held_out is not None and len(corpus.probes) and corpus.lone < 0.5:
        probabilities = fit.calibration.probabilities(fit.held_out)
        evidence = Evidence.of(corpus.labels[corpus.probes], probabilities, float(corpus.lone), fit.importance)
    rare = [repr(label) for label, size in zip(labels, corpus.documents[1:], strict=True) if size == 1]
    if 0 < len(rare) < corpus.documents[1:].sum() / 2 and not options.textbook:
        note(f"Only one example of {listed(rare)}. A class so rare can't be tested; add more.")
    summary = {
        "method": options.method,
        "documents": int(corpus.documents.sum()),
        "unlabelled": int(corpus.documents[0]),
        "class_sizes": corpus.documents[1:].tolist(),
        "options": _for_classes(options, corpus).changed(),
        "chosen": fit.chosen,
    }
    sizes = corpus.sizes if fit.sizes is None else fit.sizes
    has_prior = options.calibrate and (sizes.all() or options.class_prior is not None)
    prior = class_prior(options.class_prior, labels, sizes) if has_prior else None
    label_type = "" if corpus.classes.dtype.kind == "U" else corpus.classes.dtype.name
    familiarity = None if options.textbook or options.prunes else Familiarity.fit(corpus)
    return Classifier(
        fit.vocabulary, labels, label_type, fit.views, fit.calibration, prior, evidence, summary, familiarity
    )
