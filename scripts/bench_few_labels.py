"""Few labels, seed words and `suggest`, against scikit-learn's SVM and Nigam's EM.

Usage: python scripts/bench_few_labels.py [SECTION...] [CORPUS...] [DRAWS]

The sections are curve, seeds, humility, corpora, pools, suggest and speed.

The training split is the pool, a few of its documents keep their labels, and accuracy is that on the test split.
`curve` also draws docs/learning-curve.svg.
"""

import csv
import json
import logging
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import CORPORA, corpus, data, peer_tfidf, seconds, table
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import textbayes as tb

NAMES = [name for name in CORPORA if name in sys.argv] or CORPORA
DRAWS = range(next((int(argument) for argument in sys.argv if argument.isdigit()), 5))
BROAD = {
    "comp": "computer", "rec.sport": "sports", "talk.politics": "politics", "rec.autos": "cars", "rec.motor": "cars",
    "soc": "religion", "talk.religion": "religion", "alt": "religion", "sci.space": "science", "sci.med": "science",
}  # fmt: skip
SEEDS = {
    "webkb": {name: name for name in ("course", "faculty", "project", "student")},
    "r8": {name: name for name in ("crude", "grain", "interest", "ship", "trade")}
    | {"acq": "acquisition", "earn": "earnings", "money-fx": "currency"},
    "sms_spam": {"ham": "home", "spam": "free"},
    "trec": {"ABBR": "abbreviation", "DESC": "why", "ENTY": "animal", "HUM": "who", "LOC": "where", "NUM": "many"},
    "chnsenticorp": {"negative": "差", "positive": "不错"},
    "movie_sentences": {"negative": "bad", "positive": "good"},
}


@cache
def split(name: str, part: str) -> tuple[list[str], np.ndarray]:
    """A corpus. "short" is the first 45 unquoted words of the newsgroups' posts, in broad classes."""
    if name != "short":
        texts, labels = corpus(name, part)
        return [re.sub("<[^>]*>", " ", text) for text in texts] if name == "webkb" else texts, labels
    texts, groups = split("20newsgroups", part)
    labels = np.array([next((BROAD[start] for start in BROAD if group.startswith(start)), "") for group in groups])
    own = (re.sub(r"(?m)^(\s*[>|:]|In article|.*(writes|wrote):).*", "", texts[i]) for i in np.flatnonzero(labels))
    return [" ".join(text.split()[:45]) for text in own], labels[labels != ""]


def draw(labels: np.ndarray, each: int, seed: int, equal: bool = True) -> np.ndarray:
    """`each` rows of every class, or as many in all at random; never more than half."""
    random, classes = np.random.default_rng(100 + seed), np.unique(labels)
    if not equal:
        return random.permutation(len(labels))[: min(each * len(classes), len(labels) // 2)]
    members = [np.flatnonzero(labels == label) for label in classes]
    return np.concatenate([random.permutation(rows)[: min(each, (len(rows) + 1) // 2)] for rows in members])


def hide(labels: np.ndarray, shown: Any) -> np.ndarray:
    partial = np.full(len(labels), None)
    partial[shown] = labels[shown]
    return partial


def scored(model: Any, texts: list[str], truth: np.ndarray) -> tuple[float, float]:
    """Accuracy in percent, and the calibration error of the top label in 10 bins."""
    probabilities = model.predict_proba(texts)
    right, confidence = model.classes_[probabilities.argmax(axis=1)] == truth, probabilities.max(axis=1)
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return 100 * right.mean(), np.abs(gaps).sum() / len(truth)


def ours(name: str, shown: Any) -> tuple[float, float, bool]:
    """`scored`, and whether the model's own interval holds that accuracy."""
    texts, labels = split(name, "train")
    model = tb.TextClassifier().fit(texts, hide(labels, shown))
    accuracy, error = scored(model, *split(name, "test"))
    low, high = model.estimate_["interval"] if model.estimate_ else (0, 1)
    return accuracy, error, low <= accuracy / 100 <= high


@cache
def matrices(name: str) -> list[tuple[Any, Any]]:
    """Train and test: tf-idf without stop words and with them, and counts scaled to one length."""
    texts, tests = split(name, "train")[0], split(name, "test")[0]
    weighted = [peer_tfidf(stop_words=stops, min_df=2) for stops in ("english", None)]
    pairs = [(vectorizer.fit_transform(texts), vectorizer.transform(tests)) for vectorizer in weighted]
    counter = CountVectorizer(analyzer=weighted[0].build_analyzer(), vocabulary=weighted[0].vocabulary_)
    counts = counter.transform(texts), counter.transform(tests)
    length = counts[0].sum() / len(texts)
    return [*pairs, (normalize(counts[0], "l1") * length, normalize(counts[1], "l1") * length)]


def peers(name: str, shown: np.ndarray) -> tuple[float, float]:
    """The accuracy of the better tf-idf SVM, and of ten rounds of Nigam's basic EM."""
    labels, truth = split(name, "train")[1][shown], split(name, "test")[1]
    *weighted, (counts, tests) = matrices(name)
    svm = max(LinearSVC().fit(x[shown], labels).score(test, truth) for x, test in weighted)
    classes = np.unique(labels)
    shares = np.zeros((counts.shape[0], len(classes)))
    for _ in range(11):
        shares[shown] = labels[:, None] == classes
        sums = counts.T @ shares + 1
        weights, bias = np.log(sums / sums.sum(axis=0)), np.log(shares.sum(axis=0) + 1)
        shares = softmax(counts @ weights + bias, axis=1)
    return 100 * svm, 100 * np.mean(classes[(tests @ weights + bias).argmax(axis=1)] == truth)


@cache
def compared(name: str, each: int, equal: bool) -> np.ndarray:
    """The means over the draws of `ours` and then of `peers`. With many labels, draws differ little, so two will do."""
    labels, seeds = split(name, "train")[1], DRAWS if each <= 15 else DRAWS[:2]
    draws = [shown for seed in seeds if len(set(labels[shown := draw(labels, each, seed, equal)])) > 1]
    return np.mean([(*ours(name, shown), *peers(name, shown)) for shown in draws], axis=0)


def curve() -> None:
    import matplotlib.pyplot as plt

    sizes = 1, 2, 5, 15, 50, 150
    results = np.array([compared("20newsgroups", each, True) for each in sizes])
    lines = {"textbayes": results[:, 0], "Nigam's EM": results[:, 4], "tf-idf SVM": results[:, 3]}
    table(["labels a class", *map(str, sizes)], ([name, *line.round(1)] for name, line in lines.items()))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "axes.spines.top": 0, "axes.spines.right": 0})
    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for (name, line), marker in zip(lines.items(), "os^", strict=True):
        axes.semilogx(sizes, line, marker=marker, label=name)
    axes.set(xlabel="labelled documents a class", ylabel="test accuracy (%)", title="20 Newsgroups")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(Path(__file__).parent.parent / "docs" / "learning-curve.svg", metadata={"Date": None})


def corpora() -> None:
    def rows(each: int, equal: bool) -> Iterator[list[str]]:
        results = np.array([compared(name, each, equal) for name in NAMES])
        results = np.c_[results, results[:, 0] - results[:, 3:].max(axis=1)]
        for name, result in zip([*NAMES, "mean"], [*results, results.mean(axis=0)], strict=True):
            accuracy, error, held, svm, nigam, lead = result
            yield [name, *(f"{x:.1f}" for x in (svm, nigam, accuracy)), f"{lead:+.1f}", f"{error:.3f}", f"{held:.0%}"]

    for each, equal in (5, True), (5, False), (15, True), (15, False), (60, True), (60, False), (10**6, False):
        title = "half the labels" if each > 60 else f"{each} a class, {'equal' if equal else 'at random'}"
        table([title, "SVM", "Nigam's EM", "textbayes", "lead", "ECE", "interval holds"], rows(each, equal))


def seeds() -> None:
    def row(title: str, name: str, words: dict[str, Any]) -> list[str]:
        (texts, _), (tests, truth) = (only(name, part, list(words)) for part in ("train", "test"))
        accuracy, error = scored(tb.TextClassifier(seeds=words).fit(texts), tests, truth)
        return [title, f"{accuracy:.1f}", f"{error:.3f}"]

    vague = {"politics": "world", "sports": "sports", "computer": "technology", "cars": "cars"}
    cases = [
        ("20newsgroups, `seed_words.json`", "20newsgroups", newsgroup_seeds()),
        ("short posts, the names of six classes", "short", {name: name for name in BROAD.values()}),
        ("short posts: world, sports, technology, cars", "short", vague),
        ("webkb, the names of its classes", "webkb", SEEDS["webkb"]),
    ]
    table(["one seed a class, no label", "accuracy", "ECE"], (row(*case) for case in cases))


def humility() -> None:
    """Answers at probability 0.9 or more where classes can't be tested: their share, and how many of them are right."""

    def cell(models: Iterable[Any], name: str) -> str:
        tests, truth = split(name, "test")
        confident, right = [], []
        for model in models:
            probabilities = model.predict_proba(tests)
            confident.append(probabilities.max(axis=1) >= 0.9)
            right.append(model.classes_[probabilities.argmax(axis=1)] == truth)
        if not np.any(confident):
            return "none" if confident else ""
        return f"{np.mean(confident):.1%}, {np.mean(right, where=np.array(confident)):.0%} right"

    def from_labels(name: str, others: int, pool: bool) -> Iterator[Any]:
        """Half of the classes have one label, and the `others` so many."""
        texts, labels = split(name, "train")
        for seed in DRAWS:
            classes = np.random.default_rng(seed).permutation(np.unique(labels))
            more = draw(labels, others, seed)
            shown = np.union1d(draw(labels, 1, seed), more[np.isin(labels[more], classes[::2])])
            rows = np.arange(len(texts)) if pool else shown
            yield tb.TextClassifier().fit([texts[row] for row in rows], hide(labels, shown)[rows])

    def from_seeds(name: str) -> Iterator[Any]:
        if words := newsgroup_seeds() if name == "20newsgroups" else SEEDS.get(name):
            yield tb.TextClassifier(seeds=words).fit(split(name, "train")[0])

    def row(name: str) -> list[str]:
        cases = [from_labels(name, others, pool) for pool in (True, False) for others in (1, 5)]
        return [name, *(cell(models, name) for models in (from_seeds(name), *cases))]

    names = [*NAMES, "movie_sentences"] if NAMES is CORPORA else NAMES
    header = ["answers at 0.9", "seeds", "1 label a class", "1 or 5 labels", "1, no pool", "1 or 5, no pool"]
    table(header, map(row, names))


def newsgroup_seeds() -> dict[str, Any]:
    return json.loads((data() / "corpora" / "20newsgroups" / "seed_words.json").read_text())


def only(name: str, part: str, classes: Any) -> tuple[list[str], np.ndarray]:
    texts, labels = split(name, part)
    rows = np.flatnonzero(np.isin(labels, classes))
    return [texts[row] for row in rows], labels[rows]


def pools() -> None:
    """Five of the newsgroups, with awkward pools and labels."""
    texts, labels = split("20newsgroups", "train")
    classes = np.unique(labels)[[1, 7, 10, 13, 16]]
    inside, test = np.isin(labels, classes), only("20newsgroups", "test", classes)

    def row(title: str, counts: list[int], pool: Callable[[np.ndarray], np.ndarray]) -> list[str]:
        results = []
        for seed in DRAWS:
            order = np.random.default_rng(seed).permutation(len(labels))
            shown = np.concatenate([order[labels[order] == c][:n] for c, n in zip(classes, counts, strict=True)])
            rows = np.union1d(shown, pool(order))
            own, partial = [texts[row] for row in rows], hide(labels, shown)[rows]
            results.append([scored(tb.TextClassifier(em=em).fit(own, partial), *test)[0] for em in ("off", "auto")])
        return [title, *(f"{x:.1f}" for x in np.mean(results, axis=0))]

    cases = [
        ("5 labels a class", [5] * 5, lambda order: order[inside[order]]),
        ("labels 40, 10, 3, 2 and 2", [40, 10, 3, 2, 2], lambda order: order[inside[order]]),
        ("three quarters of the pool on other topics", [5] * 5, lambda order: order),
        ("all of the pool on other topics", [5] * 5, lambda order: order[~inside[order]][:3000]),
        ("a pool of 100", [5] * 5, lambda order: order[inside[order]][:100]),
        ("a pool of 15", [5] * 5, lambda order: order[inside[order]][:15]),
    ]
    table(["five newsgroups", "labels alone", "with the pool"], (row(*case) for case in cases))


def suggest() -> None:
    """Three rounds of `suggest`, two labels a class each, against as many random labels and twice as many."""

    def row(name: str) -> list[str]:
        texts, labels = split(name, "train")
        classes, shown = len(set(labels)), list[int]()
        for _ in range(3):
            shown += [found.position for found in tb.suggest(texts, hide(labels, shown), n=max(2 * classes, 10))]
        orders = [np.random.default_rng(seed).permutation(len(texts)) for seed in DRAWS]
        chance = [np.mean([ours(name, order[: times * len(shown)])[0] for order in orders]) for times in (1, 2)]
        return [name, str(len(shown)), *(f"{x:.1f}" for x in (ours(name, shown)[0], *chance))]

    table(["corpus", "labels", "suggested", "random", "twice as many at random"], map(row, NAMES))


def speed() -> None:
    def plain(texts: list[str], labels: np.ndarray, shown: np.ndarray) -> None:
        counts, guesses = CountVectorizer().fit_transform(texts), labels.copy()
        model = MultinomialNB().fit(counts[shown], labels[shown])
        for _ in range(10):
            guesses = model.predict(counts)
            guesses[shown] = labels[shown]
            model.fit(counts, guesses)

    def row(name: str, step: int) -> list[str]:
        texts, labels = split(name, "train")[0][::step], split(name, "train")[1][::step]
        partial = hide(labels, shown := draw(labels, 5, 0))
        with tempfile.TemporaryDirectory() as folder:
            with open(path := f"{folder}/pool.csv", "w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("text", "label"), *zip(texts, partial, strict=True)])
            command = [sys.executable, "-m", "textbayes", "train", path, "-o", f"{folder}/model.tbm"]
            jobs = (
                lambda: plain(texts, labels, shown),
                lambda: tb.TextClassifier().fit(texts, partial),
                lambda: subprocess.run(command, check=True, capture_output=True),
                lambda: tb.suggest(texts),
            )
            return [f"{name}, {len(texts):,}", *(f"{seconds(job, 2, False):.2f}" for job in jobs)]

    header = ["seconds, 5 labels a class", "CountVectorizer and ten rounds", "`fit`", "`textbayes train`", "`suggest`"]
    table(header, (row(*case) for case in [("20newsgroups", 10), ("20newsgroups", 1)]))


if __name__ == "__main__":
    logging.getLogger("textbayes").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "The number of unique classes")
    sections = [curve, seeds, humility, corpora, pools, suggest, speed]
    for section in [section for section in sections if section.__name__ in sys.argv] or sections:
        section()
