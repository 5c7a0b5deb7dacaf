"""The terms that explanations list, for classes and for numbers alike."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.sparse import Rows, ranks_within

SHOWN = 5
"""How many terms are listed on each side by default."""


class Term(NamedTuple):
    """A word or phrase in an explanation: a named tuple.

    Attributes
    ----------
    text : str
        The word or phrase, in lower case.
    amount : float
        What all its occurrences add to the score.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.TextClassifier("multinomial").fit(["red", "blue"], ["warm", "cold"])
    >>> model.top_words(1)["warm"][0].text
    'red'
    """

    text: str
    amount: float


def terms_text(terms: list[Term], style: str = "+.2f") -> str:
    """As `refund (+2.31), money back (+0.80)`, with the amounts in this format."""
    return ", ".join(f"{quoted(text)} ({amount:{style}})" for text, amount in terms)


def quoted(term: str) -> str:
    """A term for a list, in quotes if it starts or ends with punctuation, or holds a comma."""
    loose = "," in term or any(unicodedata.category(end)[0] in "PS" for end in term[:1] + term[-1:])
    return f"“{term}”" if loose else term


def strongest(documents: np.ndarray, amounts: np.ndarray, most: int | None) -> np.ndarray:
    """The places of each document's `most` highest positive amounts, and then of its `most` lowest negative ones."""
    if most is not None and (not isinstance(most, int | np.integer) or most < 0):
        raise TextBayesError(f"words is a number of terms a side, or None for all, not {most!r}.")
    side = 2 * documents + (amounts < 0)
    order = np.lexsort((-np.abs(amounts), side))
    shown = amounts[order] != 0
    if most is not None:
        shown &= ranks_within(side[order]) < most
    return order[shown]


def feature_terms(amounts: Rows, names: Callable[[np.ndarray], list[str]], most: int | None) -> list[list[Term]]:
    """Each document's `strongest` features, under the `names` of their columns."""
    documents = amounts.spread(np.arange(len(amounts)))
    shown = strongest(documents, amounts.values, most)
    found = map(Term, names(amounts.indices[shown]), amounts.values[shown].tolist())
    terms: list[list[Term]] = [[] for _ in range(len(amounts))]
    for document, term in zip(documents[shown].tolist(), found, strict=True):
        terms[document].append(term)
    return terms


def sides(terms: list[Term], total: float, most: int | None) -> tuple[list[Term], list[Term], float]:
    """The `most` strongest positive terms, the `most` strongest negative ones, and what they leave of `total`."""
    ordered = sorted(terms, key=lambda term: -abs(term.amount))
    positive = [term for term in ordered if term.amount > 0][:most]
    negative = [term for term in ordered if term.amount < 0][:most]
    amounts = [term.amount for term in positive + negative]
    rest = total - sum(amounts)
    is_rounding = abs(rest) <= 1e-12 * sum(map(abs, amounts))
    return positive, negative, 0.0 if is_rounding else rest
