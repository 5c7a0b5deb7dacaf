"""The sample tickets, and models of them that several test files share."""

import csv
import functools
from pathlib import Path

import numpy as np

import textbayes as tb

CORPORA = Path(__file__).parents[1] / "corpora"
TEXTBOOK = {"method": "multinomial", "alpha": 1, "weighting": "counts", "ngrams": 1, "calibrate": False}


@functools.cache
def tickets(split):
    with open(CORPORA / f"tickets_{split}.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@functools.cache
def fitted(**settings):
    return tb.TextClassifier(**settings).fit(*tickets("train"))


def corpus_b():
    """P(red, blue, green) is (4/7, 2/7, 1/7) in A and (1/5, 2/5, 2/5) in Z; the priors are 2/3 and 1/3."""
    return tb.TextClassifier(**TEXTBOOK).fit(["red red blue", "red", "blue green"], ["A", "A", "Z"])


def topical(labels, seed=0, signal=0.3, words=12):
    """A text for each label. A word comes from its class's own 30 with probability `signal`, or from 200 shared."""
    rng, classes = np.random.default_rng(seed), np.unique(labels, return_inverse=True)[1]
    own = rng.random((len(labels), words)) < signal
    numbers = np.where(
        own, 200 + 30 * classes[:, None] + rng.integers(30, size=own.shape), rng.integers(200, size=own.shape)
    )
    return [" ".join(f"w{number}" for number in row) for row in numbers]


def write_csv(path, **columns):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def forms(text, number):
    """Five near-copies of a text, as a help desk would collect them."""
    name = ["Ana", "Bo", "Cyrus", "Dina", "Eli", "Femi", "Gita"][number % 7]
    return [
        f"{text} (ref {48213 + number})",
        f"Re: {text} (ref {90417 + number})",
        f"Hello {name},\n{text}",
        f"{text}\nKind regards,\n{name}\nThis message was sent from a phone, so please excuse its brevity.",
        f"hi there {text} thanks",
    ]
