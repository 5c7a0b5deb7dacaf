"""An encoder's speed and its other uses. Sections: speed search clusters scope numbers picks chinese."""

import json
import os
import subprocess

import numpy as np
from bench_clustering import agreements
from bench_clustering import numbers as cluster_numbers
from harness import corpus, data, json_lines, run_sections, seconds, table
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

import textbayes as tb
from textbayes.encoders.cache import cached_vectors
from textbayes.encoders.opening import open_encoder

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BOTH = None, "english"


def sample(name, split, size):
    texts, labels = corpus(name, split)
    rows = np.random.default_rng(0).permutation(len(texts))[:size]
    return [texts[row] for row in rows], labels[rows]


PEER = """
import json, sys, timeit
from sentence_transformers import SentenceTransformer
texts, model = json.load(sys.stdin), SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
print(min(timeit.repeat(lambda: model.encode(texts), number=1, repeat=3)))
"""


def speed():
    """Wall time on all cores. For the peer's row, PEER_PYTHON names a Python that has sentence-transformers.

    That library needs an older `tokenizers` than ours, and so an environment of its own.
    """
    texts, _ = corpus("banking77", "test")
    encoder = open_encoder("english")
    model = tb.TextClassifier(encoder="english").fit(*sample("banking77", "train", 1000))
    jobs = {"textbayes, encoding": lambda: encoder.read(texts), "textbayes, `predict`": lambda: model.predict(texts)}
    times = {name: seconds(job) for name, job in jobs.items()}
    if python := os.environ.get("PEER_PYTHON"):
        printed = subprocess.check_output([python, "-c", PEER], input=json.dumps(texts), text=True)
        times["sentence-transformers, encoding"] = float(printed)
    table(("banking77", "texts a second"), ((name, f"{len(texts) / time:,.0f}") for name, time in times.items()))


def search():
    def row(encoder):
        def method(results, query):
            return cluster_numbers(tb.cluster(results, query, encoder=encoder))

        scores = np.array(list(agreements(method, only_judged=False)))
        return encoder or "words alone", *(f"{part.mean():.3f}" for part in (scores[::2], scores[1::2], scores))

    table(("AMBIENT, adjusted Rand index", "tuning half", "other half", "all 44"), map(row, BOTH))


def clusters():
    def row(name, size):
        texts, labels = sample(name, "test", size)
        count = len(set(labels))
        words, both = (cluster_numbers(tb.cluster(texts, clusters=count, encoder=encoder)) for encoder in BOTH)
        vectors = KMeans(count, n_init=3, random_state=0).fit_predict(cached_vectors(open_encoder("english"), texts, 1))
        scores = (normalized_mutual_info_score(labels, groups) for groups in (words, vectors, both))
        return name, f"{len(texts):,}", *(f"{score:.3f}" for score in scores)

    sizes = {"banking77": 3080, "clinc150": 4500, "20newsgroups": 1000}
    table(("NMI", "texts", "words alone", "k-means on the vectors", "both"), map(row, sizes, sizes.values()))


def scope():
    model = tb.TextClassifier(encoder="english").fit(*corpus("clinc150", "train"))
    outside = [row["text"] for row in json_lines(data() / "corpora/clinc150/out_of_scope.jsonl.gz")]
    rates = [
        np.mean([bool(each.flag) for each in model.classify(texts)])
        for texts in (outside, corpus("clinc150", "test")[0])
    ]
    table(("clinc150, flagged", "out of scope", "in scope"), [("english", *(f"{rate:.1%}" for rate in rates))])


def numbers():
    test = sample("commonlit", "test", 300)

    def row(size):
        training = sample("commonlit", "train", size)
        return size, *(f"{tb.TextRegressor(encoder=encoder).fit(*training).score(*test):.3f}" for encoder in BOTH)

    table(("commonlit R², training texts", "words alone", "english"), map(row, (150, 700)))


def picks():
    """The classes that the first suggestions reach, with as many suggestions as there are classes."""

    def row(name):
        texts, labels = sample(name, "test", 3000)
        count = len(set(labels))
        found = (tb.suggest(texts, n=count, encoder=encoder) for encoder in BOTH)
        return name, count, *(len({labels[each.position] for each in chosen}) for chosen in found)

    table(("classes reached", "suggestions", "words alone", "english"), map(row, ("banking77", "clinc150")))


def chinese():
    texts, labels = sample("thucnews_titles", "train", 1000)
    test = sample("thucnews_titles", "test", 500)

    def row(each):
        few = [
            label if np.count_nonzero(labels[:place] == label) < each else None for place, label in enumerate(labels)
        ]
        models = (tb.TextClassifier(encoder=encoder).fit(texts, few) for encoder in (None, MULTILINGUAL))
        return each, *(f"{100 * model.score(*test):.1f}" for model in models)

    table(("thucnews_titles, labels a class", "words alone", "multilingual encoder"), map(row, (5, 15)))


if __name__ == "__main__":
    run_sections(speed, search, clusters, scope, numbers, picks, chinese)
