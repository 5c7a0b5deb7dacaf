"""Words alone: class names as evidence, classes that are not topics, and texts of no class.

Usage: python scripts/bench_names.py [SECTION...]

The sections are alone, beside_labels, not_topics and out_of_scope. The training split is the pool, and accuracy is
that on the test split.
"""

import logging
from functools import cache

import numpy as np
from harness import corpus, data, json_lines, run_sections, table

import textbayes as tb


@cache
def split(name, part):
    if name != "github_issues":
        return corpus(name, part)
    rows = json_lines(data() / "corpora" / name / f"{part}.jsonl.gz")
    return [f"{row['title']}\n{row['body'] or ''}" for row in rows], np.array([row["label"] for row in rows])


def accuracy(name, each, seed, *, named=True, pool=True):
    """In percent, from `each` labels a class. Unless `named`, the classes are numbered."""
    texts, labels = split(name, "train")
    tests, truth = split(name, "test")
    classes = np.unique(labels)
    if not named:
        labels, truth = np.searchsorted(classes, labels), np.searchsorted(classes, truth)
    random = np.random.default_rng(100 + seed)
    rows = np.concatenate([random.permutation(np.flatnonzero(labels == label))[:each] for label in np.unique(labels)])
    model = tb.TextClassifier(classes=None if each else classes)
    if pool:
        shown = np.full(len(labels), None)
        shown[rows] = labels[rows]
        model.fit(texts, shown)
    else:
        model.fit([texts[row] for row in rows], labels[rows])
    return 100 * np.mean(model.predict(tests) == truth)


def mean(name, each, draws, **how):
    return f"{np.mean([accuracy(name, each, seed, **how) for seed in range(draws)]):.1f}"


def alone():
    names = "banking77", "clinc150", "20newsgroups", "github_issues", "r8", "trec"
    table(("corpus", "names alone"), ((name, mean(name, 0, 1)) for name in names))


def beside_labels():
    ways = [{"pool": pool, "named": named} for pool in (False, True) for named in (False, True)]
    cases = [(name, each) for name in ("banking77", "trec") for each in (1, 5)]
    rows = ((name, each, *(mean(name, each, 2, **how) for how in ways)) for name, each in cases)
    table(("corpus", "labels a class", "numbers", "names", "numbers and pool", "names and pool"), rows)


def not_topics():
    rows = ((each, *(mean("github_issues", each, 8, pool=pool) for pool in (False, True))) for each in (5, 20, 67))
    table(("labels a class", "labels alone", "with the pool"), rows)


def out_of_scope():
    def flagged(model, texts):
        return f"{np.mean([answer.flag is not None for answer in model.classify(texts)]):.1%}"

    outside = [row["text"] for row in json_lines(data() / "corpora" / "clinc150" / "out_of_scope.jsonl.gz")]
    model = tb.TextClassifier().fit(*split("clinc150", "train"))
    row = flagged(model, outside), flagged(model, split("clinc150", "test")[0])
    table(("out-of-scope texts flagged", "false alarms"), [row])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_sections(alone, beside_labels, not_topics, out_of_scope)
