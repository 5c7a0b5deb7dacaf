"""Stated figures against the truth: the accuracy estimate, its interval, the pool's gain and `min_precision`.

python scripts/bench_estimates.py [chosen] [products]
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import CORPORA, corpus, run_sections, table

import textbayes as tb
from textbayes.datasets.pages import is_page, page_text

NAMES = (*CORPORA, "movie_sentences", "clinc150")
SEEDS = (10, 11)
"""The constants were chosen on the draws of the seeds 0 to 2."""
POOL, TEST = 3000, 2000
PRECISION, TOLERATED = 0.9, 0.88


def draws(name: str, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
    """Each way of labelling a pool, with its figures on further documents of the training split."""
    texts, labels = corpus(name, "train")
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(texts))[: POOL + TEST]
    texts = [page_text(texts[row]) if is_page(texts[row]) else texts[row] for row in order]
    size = min(POOL, len(order) * POOL // (POOL + TEST))
    pool, truth, test = texts[:size], labels[order[:size]], (texts[size:], labels[order[size:]])
    step = 50 if len(set(truth)) < 60 else 150

    def shown(rows: Any) -> np.ndarray:
        return np.where(np.isin(np.arange(size), rows), truth.astype(object), None)

    rows, model = [], None
    for number, count in enumerate([step] * 4 + [2 * step] * 2):
        rows += [suggestion.position for suggestion in tb.suggest(pool, shown(rows), model=model, n=count)]
        model = tb.TextClassifier().fit(pool, shown(rows))
        yield "suggest, later rounds" if number else "suggest, first round", figures(model, pool, shown(rows), *test)
    ways = [("at random", rng.permutation(size)[:count]) for count in (step, 3 * step, 8 * step)]
    ways.append(("5 a class", np.concatenate([np.flatnonzero(truth == label)[:5] for label in sorted(set(truth))])))
    for way, chosen in ways:
        yield way, figures(tb.TextClassifier().fit(pool, shown(chosen)), pool, shown(chosen), *test)


def figures(model: Any, pool: list[str], labels: np.ndarray, texts: list[str], truth: np.ndarray) -> dict[str, float]:
    if model.estimate_ is None:
        return {}
    probabilities = model.predict_proba(texts)
    right = model.classes_[probabilities.argmax(axis=1)] == truth
    low, high = model.estimate_["interval"]
    found = {"gap": abs(model.estimate_["accuracy"] - right.mean()), "holds": low <= right.mean() <= high}
    found["width"] = high - low

    if interval := tb.inspect(model)["chosen"]["em"].get("gain_interval"):
        gain = right.mean() - tb.TextClassifier(em="off").fit(pool, labels).score(texts, truth)
        found["gain holds"] = interval[0] <= gain <= interval[1]

    precisions = np.cumsum(right[np.argsort(-probabilities.max(axis=1))]) / np.arange(1, len(right) + 1)
    found["best cut"] = np.flatnonzero(np.r_[True, precisions >= PRECISION])[-1] / len(right)
    for rule, overall in ("class", False), ("overall", True):
        answers = model.classify(texts, min_precision=PRECISION, overall=overall)
        answered = np.array([answer.label is not None for answer in answers])
        found[rule] = answered.mean()
        found[f"{rule} kept"] = right[answered].sum() >= TOLERATED * answered.sum()
    return found


def chosen() -> None:
    runs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in NAMES:
        for seed in SEEDS:
            for way, found in draws(name, seed):
                for key, value in found.items():
                    runs[way][key].append(value)

    def row(way: str) -> list[Any]:
        mean = {key: float(np.mean(values)) for key, values in runs[way].items()}
        cells = [way, len(runs[way]["gap"]), f"{100 * mean['gap']:.1f}", f"{mean['holds']:.0%}"]
        cells += [f"{100 * mean['width']:.0f}", f"{mean['gain holds']:.0%}"]
        for rule in "class", "overall":
            cells += [f"{mean[rule] / mean['best cut']:.0%}", f"{mean[f'{rule} kept']:.0%}"]
        return cells

    header = "labels", "runs", "gap", "interval holds", "its width", "gain's holds"
    table((*header, "each class: answered", "kept", "overall: answered", "kept"), map(row, runs))


def products() -> None:
    model = tb.TextClassifier().fit(*corpus("products", "train"))
    low, high = model.estimate_["interval"]
    real = model.score(*corpus("products", "test"))
    table(
        ("stated", "interval", "real"),
        [(f"{model.estimate_['accuracy']:.1%}", f"{low:.1%} to {high:.1%}", f"{real:.1%}")],
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_sections(chosen, products)
