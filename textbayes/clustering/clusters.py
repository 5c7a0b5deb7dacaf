"""Search results or pages in, named groups out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.clustering.directory import SHORT_LIST, Collection, Group
from textbayes.clustering.search_results import Results
from textbayes.clustering.tsne import flatten
from textbayes.datasets.pages import is_page
from textbayes.errors import TextBayesError, whole_number
from textbayes.files import PathLike
from textbayes.messages import note, progress
from textbayes.reports.cluster_report import clusters_text, save_cluster_page
from textbayes.results import Result, TableResult, html_table, index_of
from textbayes.sparse import bounds_of, ranges

if TYPE_CHECKING:
    import pandas as pd

MOST_CLUSTERS = 1000
MOST_LEVELS = 6

_WEB_ADDRESS = re.compile(r"^(https?://|www\.)|\.x?html?$", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Cluster(Result):
    """One named group of results.

    Attributes
    ----------
    label : str
        Its name.
    members : list of int
        The input positions of its results, rising, with their copies and the members of its subcategories.
    phrases : list of str
        Further phrases that are typical of it.
    children : list of Cluster
        Its subcategories, the best first. A member may be in none of them.

    Examples
    --------
    >>> import textbayes as tb
    >>> cats = ["big cats hunt at night", "big cats of the jungle", "spots on big cats"]
    >>> cars = ["fast sports cars", "sports cars for sale", "engines of sports cars"]
    >>> found = tb.cluster(cats + cars)
    >>> sorted((cluster.label, cluster.members) for cluster in found.clusters)
    [('big cats', [0, 1, 2]), ('sports cars', [3, 4, 5])]
    """

    label: str
    members: list[int]
    phrases: list[str]
    children: list["Cluster"]


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(TableResult):
    """Results in named groups.

    `print` lists the groups as the command does, and `to_dict` gives what it prints with `--json`. `to_frame` has a
    row for each result, with its `title`, `snippet`, `url` and `cluster`, and a `path` if there are subcategories.

    Attributes
    ----------
    clusters : list of Cluster
        The groups. Large and tight ones come first.
    other : list of int
        The positions of the results that fit nowhere.
    copies : dict of int to list of int
        From the position of a result to those of its later near-duplicates.
    query : str or None
        The query that was given, or that a search engine's response states.
    language : str
        The language of the stop words and stems.
    results : object
        What was read: the lists `titles`, `snippets` and `urls`, which the method `texts` joins.
    points : ndarray of shape (n_results, n_directions)
        The coordinates of each result in the latent space.

    Examples
    --------
    >>> import textbayes as tb
    >>> cats = ["big cats hunt at night", "big cats of the jungle", "spots on big cats"]
    >>> cars = ["fast sports cars", "sports cars for sale", "engines of sports cars"]
    >>> found = tb.cluster(cats + cars)
    >>> found.to_frame()["cluster"].tolist()[2:4]
    ['big cats', 'sports cars']
    """

    clusters: list[Cluster]
    other: list[int]
    copies: dict[int, list[int]]
    query: str | None
    language: str
    results: Results
    points: np.ndarray
    _index: "pd.Index | None" = None
    _encoder: Any = None

    def labels(self, depth: int = 1) -> list[str | None]:
        """Return the name of each result's cluster.

        Parameters
        ----------
        depth : int, default=1
            With more than 1, a label is a path of up to so many categories, such as "cars / engine".

        Returns
        -------
        list of str or None
            One for each result, in the order of the input. It is None for a result that fits nowhere.
        """
        labels: list[str | None] = [None] * len(self.results)
        level = [(cluster.label, cluster) for cluster in self.clusters]
        for _ in range(depth):
            for path, cluster in level:
                for member in cluster.members:
                    labels[member] = path
            level = [(f"{path} / {child.label}", child) for path, cluster in level for child in cluster.children]
        return labels

    def save(self, path: PathLike, depth: int = 1) -> None:
        """Train a classifier that files new pages under the clusters, and write it for `load` and `textbayes classify`.

        No person checked the clusters, so the model has no estimate of its accuracy.

        Parameters
        ----------
        path : str or path-like
            The model file to write.
        depth : int, default=1
            With more than 1, a label is a path of up to so many categories, such as "cars / engine".
        """
        from textbayes.models import model_file
        from textbayes.models.options import Options
        from textbayes.training.train import train

        labels = self.labels(depth)
        if len(set(labels) - {None}) < 2:
            raise TextBayesError("A classifier needs two clusters or more. Give more results, or a number of clusters.")
        texts = [text for text, label in zip(self.results.texts(), labels, strict=True) if label]
        model = train(texts, list(filter(None, labels)), Options(encoder=self._encoder)).model
        model_file.save(replace(model, evidence=None, training=replace(model.training, from_clusters=True)), path)

    def save_report(self, path: PathLike) -> None:
        """Write a self-contained HTML page with the groups, a filter box and a map.

        Parameters
        ----------
        path : str or path-like
            The file to write. Only an earlier report is replaced.
        """
        save_cluster_page(path, self.to_dict(), self.results, lambda shown, gap: flatten(self.points[shown], gap))

    def __str__(self) -> str:
        return clusters_text(self.to_dict(), self.results)

    def _repr_html_(self) -> str:
        columns = {
            "cluster": [cluster.label for cluster in self.clusters],
            "results": [len(cluster.members) for cluster in self.clusters],
            "phrases": [cluster.phrases for cluster in self.clusters],
            "subcategories": [[child.label for child in cluster.children] for cluster in self.clusters],
        }
        return html_table(repr(self), columns)

    def _contents(self) -> Mapping[str, Any]:
        return {
            "query": self.query,
            "language": self.language,
            "clusters": self.clusters,
            "other": self.other,
            "copies": [[first, *rest] for first, rest in self.copies.items()],
        }

    def _headline(self) -> Mapping[str, Any]:
        return {"results": len(self.results), "clusters": len(self.clusters), "other": len(self.other)}

    def _columns(self) -> Mapping[str, Any]:
        results = self.results
        columns = {"title": results.titles, "snippet": results.snippets, "url": results.urls, "cluster": self.labels()}
        if any(cluster.children for cluster in self.clusters):
            columns["path"] = self.labels(MOST_LEVELS)
        return columns

    def _row_labels(self) -> "pd.Index | None":
        return self._index


def cluster(
    results: Any,
    query: str | None = None,
    *,
    clusters: int | None = None,
    depth: int | None = None,
    language: str | None = None,
    encoder: Any = None,
) -> Clustering:
    """Put search results, pages or texts into named groups. The same results in any order give the same groups.

    Parameters
    ----------
    results : iterable, data frame or mapping
        Strings, HTML pages, mappings with a title, snippet and url, a data frame, or a search engine's parsed response.
    query : str, default=None
        What was searched for. Its words are discounted. By default it is the query that a response states, or else the
        words that nearly all results have.
    clusters : int, default=None
        The most groups to make. By default their number is found.
    depth : int, default=None
        The levels of categories. By default it is 2 for over 250 results without `clusters`, and otherwise 1.
    language : str, default=None
        The language of stop words and stems. By default it is detected.
    encoder : str, path-like or object, default=None
        A pretrained encoder to use beside the words, as for `TextClassifier`.

    Returns
    -------
    Clustering
        The groups.

    Examples
    --------
    >>> import textbayes as tb
    >>> found = tb.cluster(["bass guitar amp", "bass guitar strings", "bass lake boat", "bass lake fishing"], "bass")
    >>> found
    Clustering(results=4, clusters=2, other=0)
    >>> found.labels()
    ['guitar', 'guitar', 'lake', 'lake']
    """
    _check_number("clusters", clusters, MOST_CLUSTERS)
    _check_number("depth", depth, MOST_LEVELS)
    if not isinstance(query, str | None):
        raise TextBayesError(f"query is the text that was searched for, not {query!r}.")
    index, are_pages = index_of(results), _are_pages(results)
    results = Results.of(results)
    query = results.query if query is None else query

    progress("Finding terms and copies")
    from_web = bool(query) or are_pages or _have_web_addresses(results)
    collection = Collection.of(results.texts(), query or "", language, from_web)
    if encoder is not None:
        from textbayes.corpus.meaning import sentence_vectors
        from textbayes.encoders.opening import open_encoder

        collection = replace(collection, meaning=sentence_vectors(open_encoder(encoder), collection.texts))

    progress("Grouping")
    if depth is None:
        depth = 1 if clusters or len(collection.texts) <= SHORT_LIST else 2
    groups, points = collection.directory(clusters and int(clusters), depth)
    if clusters and len(groups) < clusters:
        note(f"Made {len(groups)} of the {clusters} clusters: the results differ in no more ways than that.")

    found, other, copies = _by_input_position(groups, collection)
    points = points[collection.row_of_input]
    return Clustering(found, other, copies, query, collection.language, results, points, index, encoder)


def _by_input_position(
    groups: list[Group], collection: Collection
) -> tuple[list[Cluster], list[int], dict[int, list[int]]]:
    """The clusters, the results in none of them, and the near-duplicates, with each row replaced by its copies."""
    positions = np.argsort(collection.row_of_input, kind="stable")
    bounds = bounds_of(collection.n_copies)

    def described(group: Group) -> Cluster:
        members, _ = ranges(bounds[group.rows], bounds[group.rows + 1])
        label, *phrases = group.phrases
        return Cluster(label, np.sort(positions[members]).tolist(), phrases, list(map(described, group.children)))

    assigned = np.zeros(len(collection.texts), bool)
    for group in groups:
        assigned[group.rows] = True
    other = np.flatnonzero(~assigned[collection.row_of_input]).tolist()

    copied_rows = np.flatnonzero(collection.n_copies > 1)
    sets = sorted(positions[bounds[row] : bounds[row + 1]].tolist() for row in copied_rows)
    return list(map(described, groups)), other, {first: rest for first, *rest in sets}


def _are_pages(values: object) -> bool:
    """Whether this is a list in which most items, as far as a sample shows, are HTML pages."""
    sample = values[:: 1 + len(values) // 20] if isinstance(values, list | tuple) else []
    return 2 * sum(isinstance(value, str) and is_page(value) for value in sample) > len(sample)


def _have_web_addresses(results: Results) -> bool:
    return 2 * sum(bool(_WEB_ADDRESS.search(url)) for url in results.urls) > len(results)


def _check_number(name: str, value: object, most: int) -> None:
    if value is not None:
        whole_number(name, value, 1, most)
