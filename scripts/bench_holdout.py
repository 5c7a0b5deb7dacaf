"""Whether the stated accuracy is true with near-copies, groups and dates. Only training splits are read.

Usage: python scripts/bench_holdout.py [near_copies] [clean] [large] [intervals] [groups_and_dates]
"""

import logging
import random
from typing import Any
from unittest import mock

import numpy as np
from harness import corpus, data, json_lines, run_sections, table

import textbayes as tb
from textbayes.corpus import reservoir

NAMES = ["Anna", "Bob", "Carla", "Dev", "Emma", "Farid", "Gus", "Hana", "Ivan", "Jo", "Kim", "Lars"]
DRAWS = 3


def forms(text: str, rng: random.Random) -> list[str]:
    return [
        f"{text} (ref {rng.randrange(10**6)})",
        f"Re: {text} [ticket #{rng.randrange(10**6)}]",
        f"Dear {rng.choice(NAMES)}, {text}",
        f"{text}\nKind regards,\n{rng.choice(NAMES)}\nSent from my phone",
        f"hi there {text} thanks {rng.choice(NAMES)}",
    ]


def in_five_forms(texts: list[str], answers: np.ndarray, rng: random.Random) -> tuple[list[str], list]:
    return [form for text in texts for form in forms(text, rng)], answers.repeat(5).tolist()


def in_one_form(texts: list[str], rng: random.Random) -> list[str]:
    return [rng.choice(forms(text, rng)) for text in texts]


def shuffled(name: str, seed: int) -> tuple[list[str], np.ndarray]:
    texts, answers = corpus(name, "train")
    order = np.random.default_rng(seed).permutation(len(texts))
    return [texts[row] for row in order], answers[order]


def stated_and_real(model: Any, texts: list[str], labels: np.ndarray) -> tuple[float, float]:
    return model.estimate_["accuracy"], float(np.mean(model.predict(texts) == labels))


def shown(pairs: Any) -> str:
    stated, real = 100 * np.mean(np.reshape(pairs, (-1, 2)), axis=0)
    return f"{stated:.1f} / {real:.1f}"


def near_copies() -> None:
    """300 labelled texts in five forms each. The pool has those texts once more, and 2,000 others."""

    def run(name: str, seed: int, method: str, pool: int) -> tuple[float, float]:
        (texts, labels), rng = shuffled(name, seed), random.Random(seed)
        copies, answers = in_five_forms(texts[:300], labels[:300], rng)
        model = tb.TextClassifier(method).fit(copies + in_one_form(texts[:pool], rng), answers + [None] * pool)
        return stated_and_real(model, in_one_form(texts[-1000:], rng), labels[-1000:])

    settings = [("auto", 0), ("auto", 2300), ("multinomial", 0), ("bernoulli", 0), ("tan", 0), ("boosted", 0)]
    table(
        ["stated / real", *(method + ", pool" * bool(pool) for method, pool in settings)],
        (
            [name, *(shown([run(name, seed, *setting) for seed in range(DRAWS)]) for setting in settings)]
            for name in ("trec", "banking77", "sms_spam")
        ),
    )


def clean() -> None:
    """Corpora of short texts that resemble each other without being copies."""

    def run(name: str) -> str:
        texts, labels = shuffled(name, 0)
        tested = len(texts) // 4
        model = tb.TextClassifier().fit(texts[tested:], labels[tested:])
        return shown(stated_and_real(model, texts[:tested], labels[:tested]))

    table(["corpus", "stated / real"], ([name, run(name)] for name in ("trec", "banking77", "clinc150", "sms_spam")))


def large() -> None:
    """4,000 texts in five forms each, with a sample that holds all of them, a quarter or a twentieth."""

    def run(name: str, share: float) -> str:
        (texts, labels), rng = shuffled(name, 0), random.Random(0)
        copies, answers = in_five_forms(texts[:4000], labels[:4000], rng)
        with mock.patch.object(reservoir, "SAMPLE_BYTES", share * sum(len(text) + 150 for text in copies)):
            model = tb.TextClassifier().fit(copies, answers)
        return shown(stated_and_real(model, in_one_form(texts[-1400:], rng), labels[-1400:]))

    rows = ([name, *(run(name, share) for share in (2, 0.25, 0.05))] for name in ("trec", "banking77"))
    table(["stated / real", "whole", "a quarter", "a twentieth"], rows)


def intervals() -> None:
    """A regression on 300 texts in five forms each."""

    def coverage(seed: int, characters: int | None) -> float:
        (texts, targets), rng = shuffled("commonlit", seed), random.Random(seed)
        texts = [text[:characters] for text in texts]
        model = tb.TextRegressor().fit(*in_five_forms(texts[:300], targets[:300], rng))
        low, high = model.predict_interval(in_one_form(texts[-1000:], rng))
        return float(np.mean((low <= targets[-1000:]) & (targets[-1000:] <= high)))

    lengths = {"whole": None, "first 80 characters": 80}
    rows = ([name, f"{np.mean([coverage(seed, cut) for seed in range(DRAWS)]):.1%}"] for name, cut in lengths.items())
    table(["commonlit", "90% intervals cover"], rows)


def groups_and_dates() -> None:
    """The test is each of the largest groups in turn, or the latest fifth."""

    def run(name: str, column: str, argument: str) -> list[str]:
        rows = json_lines(data() / "corpora" / name / "train.jsonl.gz")
        rows = [row for row in rows if "label" in row or len(row["labels"]) == 1]
        texts = np.array([row.get("text") or f"{row.get('title')}\n{row.get('body')}" for row in rows], object)
        labels = np.array([row.get("label") or row["labels"][0] for row in rows])
        values = np.array([row[column] for row in rows])
        if argument == "dates":
            tests = [values >= np.sort(values)[len(values) * 4 // 5]]
        else:
            names, sizes = np.unique(values, return_counts=True)
            tests = [values == group for group in names[np.argsort(-sizes)[:5]] if np.mean(values == group) < 0.5]

        def one(test: np.ndarray, **given: Any) -> tuple[float, float]:
            model = tb.TextClassifier().fit(texts[~test], labels[~test], **given)
            return stated_and_real(model, texts[test], labels[test])

        told = [one(test, **{argument: values[~test]}) for test in tests]
        return [f"{name}, `{column}`", shown([one(test) for test in tests]), shown(told)]

    cases = [
        ("github_issues", "repo", "groups"),
        ("github_issues", "created_at", "dates"),
        ("reuters90", "date", "dates"),
        ("webkb", "group", "groups"),
    ]
    table(["stated / real", "without the column", "with it"], (run(*case) for case in cases))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_sections(near_copies, clean, large, intervals, groups_and_dates)
