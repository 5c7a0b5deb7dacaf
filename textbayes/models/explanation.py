"""Why a text got its class, as amounts that add up.

The score is the log odds of the answer against its rival, log(P(label) / P(rival)). With temperature T, views' scores
s and bias b, and e for an empty text, it is T (s(e) . d) + b . d + T sum(contributions), where d is +1 for the label
and -1 for the rival. The first two terms are the baseline.
"""

import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import in_threads
from textbayes.errors import TextBayesError
from textbayes.learners.calibration import softmax
from textbayes.models.answers import parts, ranked
from textbayes.models.classifier import Classifier
from textbayes.sparse import Rows, ranges, ranks_within
from textbayes.text import strings
from textbayes.text.markup import plain
from textbayes.text.occurrences import Occurrences, occurrences
from textbayes.text.tokens import Tokens

WORDS = 5
"""How many words and phrases are shown on each side, unless told."""


class Term(NamedTuple):
    """A word or phrase, and what all its occurrences add to the score."""

    text: str
    amount: float


@dataclass(frozen=True)
class Explanation:
    """`score` = log(P(`label`) / P(`rival`)) = `baseline` + the amounts of the words for and against + `rest`.

    `baseline` is what the model believes before reading, and `rest` is the sum of the words that aren't listed.
    """

    label: Any
    probability: float
    rival: Any
    score: float
    baseline: float
    words_for: list[Term]
    words_against: list[Term]
    rest: float

    def __str__(self) -> str:
        return (
            f"{self.label} ({self.probability:.1%}) over {self.rival}: score {self.score:+.2f}\n"
            f"  for      {terms_text(self.words_for)}\n  against  {terms_text(self.words_against)}\n"
            f"  baseline {self.baseline:+.2f}, rest {self.rest:+.2f}"
        )


def terms_text(terms: list[Term]) -> str:
    return ", ".join(f"{quoted(text)} ({amount:+.2f})" for text, amount in terms)


def quoted(term: str) -> str:
    """A term for a list, in quotes if it starts or ends with punctuation, or holds a comma."""
    loose = "," in term or any(unicodedata.category(end)[0] in "PS" for end in term[:1] + term[-1:])
    return f"“{term}”" if loose else term


def explain(model: Classifier, texts: Any, words: int | None = WORDS) -> list[Explanation]:
    """Each text's likeliest class against the next, with up to `words` terms on each side, or all of them for None."""
    if len(possible := model.classes[model.calibration.bias > -1e29].tolist()) == 1:
        raise TextBayesError(f"The model has only one class, {possible[0]!r}, and no rival to it. Add another.")
    return [one for part in in_threads(lambda part: _explain(model, part, words), parts(model, texts)) for one in part]


def highlight(model: Classifier, text: str, label: int, rival: int | None) -> list[Term]:
    """The text as the model reads it, in stretches, each with what it adds to the odds of `label` over `rival`.

    Both are class numbers. Without a rival, the likeliest other class is taken.
    """
    tokens = model.vocabulary.tokenizer.scan([text], spans=True)
    counts = model.vocabulary.tally(tokens)
    if rival is None:
        rival = next(c for c in ranked(model.logits(counts), 2)[0] if c != label)
    found, shares = _shares(model, tokens, _account(model, counts, np.array([[label, rival]]))[1])
    covered, _ = ranges(found.firsts, found.firsts + found.lengths)
    amounts = np.bincount(covered, np.repeat(shares / found.lengths, found.lengths), len(tokens.ids))
    assert tokens.spans is not None
    data = _as_read(model, text)
    edges = np.maximum.accumulate(np.r_[0, tokens.spans.ravel(), len(data)]).tolist()
    between = np.r_[np.column_stack([np.zeros(len(amounts)), amounts]).ravel(), 0].tolist()
    stretches = zip(pairwise(edges), between, strict=True)
    return [Term(data[a:b].decode(errors="replace"), amount) for (a, b), amount in stretches if a < b or amount]


def _explain(model: Classifier, part: strings.Texts, most: int | None) -> list[Explanation]:
    tokens = model.vocabulary.tokenizer.scan(part, spans=True)
    counts = model.vocabulary.tally(tokens)
    logits, rows = model.logits(counts), np.arange(len(part))
    probabilities = softmax(logits)
    pairs = ranked(logits, 2)
    baselines, amounts = _account(model, counts, pairs)
    scores, totals = logits[rows, pairs[:, 0]] - logits[rows, pairs[:, 1]], amounts.row_sums()
    explanations = []
    for d, terms in enumerate(_terms(model, part, tokens, amounts, most)):
        label, rival = pairs[d]
        words_for, words_against = [term for term in terms if term.amount > 0], [t for t in terms if t.amount < 0]
        rest = float(totals[d]) - sum(term.amount for term in terms)
        explanations.append(
            Explanation(
                model.labels[label], float(probabilities[d, label]), model.labels[rival],
                float(scores[d]), float(baselines[d]), words_for, words_against, rest if abs(rest) > 1e-12 else 0.0,
            )
        )  # fmt: skip
    return explanations


def _account(model: Classifier, counts: Rows, pairs: np.ndarray) -> tuple[np.ndarray, Rows]:
    """The log odds of each document's pair of classes, as a baseline and an amount for each of its features."""
    direction = np.zeros((len(counts), len(model.labels)))
    direction[np.arange(len(counts))[:, None], pairs] = 1, -1
    temperature = model.calibration.temperature(model.scores(counts))
    baselines = temperature * (direction @ empty_scores(model)) + direction @ model.calibration.bias
    if model.prior is not None:
        baselines = np.where(np.diff(counts.indptr), baselines, direction @ model.prior)
    amounts = sum(view.contributions(counts, direction) for view in model.views) * counts.spread(temperature)
    return baselines, counts.with_values(amounts)


def empty_scores(model: Classifier) -> np.ndarray:
    """The views' scores for a text with no feature."""
    return model.scores(Rows(np.zeros(2, np.int64), np.empty(0, np.int32), np.empty(0), len(model.vocabulary)))[0]


def _shares(model: Classifier, tokens: Tokens, amounts: Rows) -> tuple[Occurrences, np.ndarray]:
    """The occurrences of the features, each with an equal share of its feature's amount."""
    found = occurrences(model.vocabulary, tokens)
    keys = amounts.spread(np.arange(len(amounts))) * amounts.width + amounts.indices
    order = np.argsort(keys)
    entries = order[np.searchsorted(keys[order], tokens.documents()[found.firsts] * amounts.width + found.columns)]
    return found, amounts.values[entries] / np.bincount(entries)[entries]


def _terms(model: Classifier, part: strings.Texts, tokens: Tokens, amounts: Rows, most: int | None) -> list[list[Term]]:
    """Each document's `most` weightiest words and phrases on either side. A word includes its pieces."""
    found, shares = _shares(model, tokens, amounts)
    documents = tokens.documents()[found.firsts]
    _, example, unit = np.unique(documents << 32 | found.units, return_index=True, return_inverse=True)
    sums = np.bincount(unit, shares)
    sides = 2 * documents[example] + (sums < 0)
    order = np.lexsort((-np.abs(sums), sides))
    shown = order[(sums[order] != 0) & (ranks_within(sides[order]) < (len(order) if most is None else most))]

    assert tokens.spans is not None
    firsts, lengths = found.firsts[example[shown]], found.lengths[example[shown]]
    starts, stops = tokens.spans[firsts, 0].tolist(), tokens.spans[firsts + lengths - 1, 1].tolist()
    data = [_as_read(model, text) for text in strings.as_strings(part)]
    terms: list[list[Term]] = [[] for _ in data]
    for d, start, stop, amount in zip((sides[shown] // 2).tolist(), starts, stops, sums[shown].tolist(), strict=True):
        terms[d].append(Term(" ".join(data[d][start:stop].decode(errors="replace").lower().split()), amount))
    return terms


def _as_read(model: Classifier, text: str) -> bytes:
    """The bytes that the tokens' spans count."""
    return (plain(text) if model.vocabulary.tokenizer.html else text).encode("utf-8", "surrogatepass")
