"""A text classifier behind NLTK's classifier interface."""

import re
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from nltk.classify import ClassifierI
from nltk.probability import DictionaryProbDist

from textbayes.errors import TextBayesError
from textbayes.estimators.text_classifier import TextClassifier
from textbayes.text.private_words import is_digest
from textbayes.text.tokens import scan
from textbayes.text.words import Words

Document = str | Iterable[str] | Mapping[Any, Any]

_MOST_REPEATS = 1_000_000
# Two rare letters, which the tokenizer keeps inside a word: one spells a character by its code, one encloses a feature.
_ESCAPE, _FENCE = "ǂ", "ǁ"


class NLTKClassifier(ClassifierI):
    """A `TextClassifier` behind NLTK's classifier interface.

    A document is a string, a list of tokens, or one of NLTK's feature dictionaries. In a dictionary, True or a count
    says how often the feature occurs, and None leaves it out. Any other value is a category, as in
    `{"last_letter": "a"}`.

    A model trained on dictionaries takes names and values exactly as they are, whatever their case or script. A model
    trained on texts reads the names as words.

    Parameters
    ----------
    model : TextClassifier, default=None
        A fitted classifier. Use `train` to fit one on NLTK's (document, label) pairs.

    Attributes
    ----------
    model : TextClassifier
        The classifier that answers. Save this, and wrap it again after loading.

    Examples
    --------
    >>> import textbayes as tb
    >>> names = tb.NLTKClassifier.train([({"last": "a"}, "female"), ({"last": "k"}, "male")])
    >>> names.classify({"last": "k"})
    'male'
    """

    def __init__(self, model: TextClassifier | None = None) -> None:
        self.model = TextClassifier() if model is None else model

    @classmethod
    def train(cls, labeled_featuresets: Iterable[tuple[Document, Hashable]], **settings: Any) -> Self:
        """Fit a classifier on labelled documents.

        Parameters
        ----------
        labeled_featuresets : iterable of (document, label)
            The training documents.
        **settings
            Parameters of `TextClassifier`. The default method also learns from False and from each number as a
            category, as NLTK's own classifiers do. Any other method sees them as counts only.

        Returns
        -------
        NLTKClassifier
            The fitted classifier.
        """
        pairs = list(labeled_featuresets)
        documents, labels = [document for document, _ in pairs], [label for _, label in pairs]
        if pairs and isinstance(documents[0], Mapping):  # Features have no order, and their names no useful parts.
            settings = {"ngrams": 1, "char_ngrams": None, "punctuation": False, "html": False} | settings
        if all(isinstance(document, Mapping) for document in documents):
            categories = settings.get("method", "auto") == "auto"
            texts = [_as_opaque_tokens(document, categories) for document in documents]
        else:
            texts = [_as_words(document) for document in documents]
        return cls(TextClassifier(**settings).fit(texts, labels))

    def labels(self) -> list[Hashable]:
        """Return the classes.

        Returns
        -------
        list
            The labels, sorted.
        """
        return self.model.classes_.tolist()

    def classify_many(self, featuresets: Iterable[Document]) -> list[Hashable]:
        """Predict the class of each document.

        Parameters
        ----------
        featuresets : iterable of str, list of str or dict
            The documents.

        Returns
        -------
        list
            One label for each document.
        """
        return self.model.predict(self._texts(featuresets)).tolist()

    def prob_classify_many(self, featuresets: Iterable[Document]) -> list[DictionaryProbDist]:
        """Predict the probability of every class for each document.

        Parameters
        ----------
        featuresets : iterable of str, list of str or dict
            The documents.

        Returns
        -------
        list of nltk.probability.DictionaryProbDist
            One distribution over the labels for each document.
        """
        labels, rows = self.labels(), self.model.predict_proba(self._texts(featuresets))
        return [DictionaryProbDist(dict(zip(labels, row, strict=True))) for row in rows.tolist()]

    def _texts(self, documents: Iterable[Document]) -> list[str]:
        """The documents, spelled in the way that the model's training documents were."""
        documents = list(documents)
        opaque = _has_opaque_tokens(self.model.model_.vocabulary.words, documents)
        return [
            _as_opaque_tokens(document) if opaque and isinstance(document, Mapping) else _as_words(document)
            for document in documents
        ]


def _has_opaque_tokens(words: Words, documents: list[Document]) -> bool:
    """Whether a model's `words` are opaque tokens. If it has only digests, the tokens of `documents` are tried."""
    if len(words) and is_digest(words)[0]:  # Readable words come first.
        texts = [_as_opaque_tokens(document) for document in documents if isinstance(document, Mapping)]
        return bool((words.find(scan(texts).words) >= 0).any())
    return len(words) > 0 and words.take(np.array([0])).strings()[0].startswith(_FENCE)


def _as_opaque_tokens(features: Any, numbers_as_categories: bool = True) -> str:
    """A text with one token for each feature, such that no two features fold or stem to the same token."""
    tokens = []
    for name, value in features.items():
        count = _count(name, value)
        if count is not None:
            tokens += [_token(name)] * count
            if numbers_as_categories and count != 1:
                tokens.append(_token(name, count))
        elif value is not None:
            tokens.append(_token(name, value))
    return " ".join(sorted(tokens))


def _token(*parts: Any) -> str:
    spelled = (_escaped(_spelling(part), r"[^a-z0-9]") for part in parts)
    return _FENCE + _FENCE.join(spelled) + _FENCE


def _spelling(value: Any) -> str:
    """A string that equal names or values share, and that tells `1` from `"1"`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return value
    if isinstance(value, tuple | list):
        return "\0" + repr([_spelling(item) for item in value])
    if isinstance(value, set | frozenset):
        return "\0" + repr(sorted(map(_spelling, value)))
    return "\0" + repr(value)


def _as_words(document: Document) -> str:
    """A text for a model of words, in which each feature of a dictionary is one word."""
    if isinstance(document, str):
        return document
    if not isinstance(document, Mapping):
        return " ".join(map(str, document))
    words = []
    for name, value in document.items():
        count = _count(name, value)
        if count is not None:
            words += [str(name)] * count
        elif value is not None:
            words.append(f"{name}={value}")
    return " ".join(sorted(_escaped(word, r"[\W_]") for word in words))


def _count(name: Any, value: Any) -> int | None:
    """How often a feature with this value occurs, or None if the value is no number."""
    if not isinstance(value, Real | np.bool_):
        return None
    if not (0 <= float(value) <= _MOST_REPEATS and float(value).is_integer()):
        raise TextBayesError(f"The feature {name!r} is {value}, which is no count. Put its values in named bins.")
    return int(float(value))


def _escaped(text: str, characters: str) -> str:
    """`text` with each match of the pattern `characters` spelled as its code."""
    return re.sub(characters, lambda found: f"{_ESCAPE}{ord(found[0]):x}{_ESCAPE}", text)
