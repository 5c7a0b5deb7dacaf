"""What an encoder adds, against the words alone and logistic regression on the encoder's vectors.

Usage: python scripts/bench_meaning.py [SECTION...]

The sections are published, curve, names, distil and all_labels. The rest of the training split is the pool, and
accuracy is that on the test split. Vectors come through the cache, so only the first run encodes the texts.
"""

import json
import logging
import time
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from harness import data, json_lines, run_sections, table
from sklearn.linear_model import LogisticRegression

import textbayes as tb
from textbayes.encoders.cache import cached_vectors
from textbayes.encoders.opening import open_encoder
from textbayes.models.encoded import for_training_texts

EMOTIONS = {"anger", "fear", "joy", "love", "sadness", "surprise"}
CURVE = ("trec", "movie_sentences", "sms_spam", "emotions", "github_issues", "r8", "20newsgroups")
MOST_TEXTS = {
    "github_issues": (1000, 500),
    "r8": (1500, 700),
    "20newsgroups": (2000, 600),
    "movie_sentences": (4000, 1500),
}
"""Corpora that take long to encode are cut to so many training and test texts."""


class Split(NamedTuple):
    texts: list[str]
    labels: np.ndarray


@cache
def split(name: str, part: str) -> Split:
    """A corpus. "emotions" is the comments of goemotions that have just one of six basic emotions."""
    rows = json_lines(data() / "corpora" / name.replace("emotions", "goemotions") / f"{part}.jsonl.gz")
    if name == "emotions":
        rows = [row | {"label": row["labels"][0]} for row in rows if len(row["labels"]) == 1]
        rows = [row for row in rows if row["label"] in EMOTIONS]
    if name in MOST_TEXTS:
        most = MOST_TEXTS[name][part == "test"]
        rows = [rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:most]]
    texts = [row["text"] if "text" in row else f"{row['title']}\n{row['body'] or ''}" for row in rows]
    return Split(texts, np.array([row["label"] for row in rows]))


def drawn(name: str, count: int, draw: int = 0) -> np.ndarray:
    """The training rows that keep their labels: `count` of each class."""
    labels = split(name, "train").labels
    order = np.random.default_rng([draw, count, 1]).permutation(len(labels))
    return np.concatenate([order[labels[order] == label][:count] for label in np.unique(labels)])


def published_rows(name: str, count: int) -> np.ndarray:
    return np.array(json.loads((data() / "corpora" / name / "few_shot_rows.json").read_text())[str(count)])


def accuracy(name: str, rows: np.ndarray, **settings: Any) -> float:
    """Of a model whose only labels are those of these training `rows`."""
    train, test = split(name, "train"), split(name, "test")
    labels = np.full(len(train.texts), None)
    labels[rows] = train.labels[rows].tolist()
    model = for_training_texts(tb.TextClassifier(**settings).fit(train.texts, labels).model_)
    return 100 * float(np.mean(model.classes[model.probabilities(test.texts).argmax(axis=1)] == test.labels))


def frozen(name: str, rows: np.ndarray) -> float:
    train, test, encoder = split(name, "train"), split(name, "test"), open_encoder("english")
    vectors = cached_vectors(encoder, [train.texts[row] for row in rows], 1)
    model = LogisticRegression(C=20, max_iter=200).fit(vectors, train.labels[rows])
    return 100 * model.score(cached_vectors(encoder, test.texts, 1), test.labels)


def compared(name: str, rows: np.ndarray) -> tuple[float, float, float]:
    return accuracy(name, rows), frozen(name, rows), accuracy(name, rows, encoder="english")


def figures(values: Any) -> list[str]:
    return [f"{value:.1f}" for value in values]


def published() -> None:
    def rows() -> Iterator[tuple[Any, ...]]:
        for name in ("banking77", "clinc150"):
            labelled = published_rows(name, 5)
            others = accuracy(name, labelled), frozen(name, labelled)
            start = time.process_time()
            ours = accuracy(name, labelled, encoder="english")
            yield name, *figures([*others, ours]), f"{time.process_time() - start:.0f}"

    table(("five a class", "words", "frozen", "with the encoder", "its CPU seconds"), rows())


def curve() -> None:
    """Each cell is words, frozen and ours, as the mean of two draws."""
    counts = (1, 5, 15, 60)

    def cell(name: str, count: int) -> str:
        return " / ".join(figures(np.mean([compared(name, drawn(name, count, draw)) for draw in range(2)], axis=0)))

    table(("labels a class", *map(str, counts)), ((name, *(cell(name, count) for count in counts)) for name in CURVE))


def names() -> None:
    def row(name: str) -> tuple[str, ...]:
        classes, none = np.unique(split(name, "train").labels).tolist(), np.empty(0, int)
        return name, *figures(accuracy(name, none, classes=classes, encoder=encoder) for encoder in (None, "english"))

    table(("names alone", "words", "with the encoder"), map(row, ("banking77", "clinc150", "emotions")))


def distil() -> None:
    cases = {"banking77": published_rows("banking77", 5)}
    cases |= {name: drawn(name, 15) for name in ("trec", "movie_sentences", "emotions")}

    def row(name: str) -> tuple[Any, ...]:
        settings: list[dict[str, Any]] = [{}, {"encoder": "english"}, {"encoder": "english", "distil": True}]
        return name, len(cases[name]), *figures(accuracy(name, cases[name], **each) for each in settings)

    table(("corpus", "labels", "words", "teacher", "distilled"), map(row, cases))


def all_labels() -> None:
    def row(name: str) -> tuple[str, ...]:
        return name, *figures(compared(name, np.arange(len(split(name, "train").texts))))

    table(("all labels", "words", "frozen", "with the encoder"), map(row, ("banking77", "clinc150", "trec")))


if __name__ == "__main__":
    logging.getLogger("textbayes").setLevel(logging.ERROR)
    run_sections(published, curve, names, distil, all_labels)
