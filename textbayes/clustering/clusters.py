"""Search results or pages in, named groups out."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textbayes.clustering.directory import SHORT_LIST, Collection, Group
from textbayes.clustering.search_results import Results
from textbayes.datasets.pages import is_page
from textbayes.errors import TextBayesError, whole_number
from textbayes.messages import note, progress
from textbayes.sparse import ranges

MOST_CLUSTERS = 1000
MOST_LEVELS = 6

_WEB_ADDRESS = re.compile(r"^(https?://|www\.)|\.x?html?$", re.IGNORECASE)


@dataclass(frozen=True)
class Cluster:
    label: str
    members: list[int]
    """Rising input positions, copies and the members of subcategories included."""
    phrases: list[str]
    """Further phrases that are typical of the cluster."""
    children: list["Cluster"]
    """Subcategories, best first. A member may be in none of them."""


@dataclass(frozen=True, eq=False)
class Clustering:
    clusters: list[Cluster]
    """Best first."""
    other: list[int]
    """The positions of results that fit nowhere."""
    copies: dict[int, list[int]]
    """From the position of a result to those of its later near-duplicates."""
    query: str | None
    language: str
    results: Results = field(repr=False)
    points: np.ndarray = field(repr=False)
    """Each result's coordinates in the latent space."""

    def labels(self, depth: int = 1) -> list[str | None]:
        """Each result's cluster, or None. With a greater `depth` it is a path, such as "cars / engine"."""
        labels: list[str | None] = [None] * len(self.results)
        level = [(cluster.label, cluster) for cluster in self.clusters]
        for _ in range(depth):
            for path, cluster in level:
                for member in cluster.members:
                    labels[member] = path
            level = [(f"{path} / {child.label}", child) for path, cluster in level for child in cluster.children]
        return labels

    def save(self, path: str | os.PathLike[str], depth: int = 1) -> None:
        """Write a classifier that files new pages under `labels(depth)`, for `load` and `textbayes classify`."""
        from textbayes.models import model_file
        from textbayes.models.options import Options
        from textbayes.training.train import train

        labels = self.labels(depth)
        if len(set(labels) - {None}) < 2:
            raise TextBayesError("A classifier needs two clusters or more. Give more results, or a number of clusters.")
        texts = [text for text, label in zip(self.results.texts(), labels, strict=True) if label]
        model_file.save(train(texts, list(filter(None, labels)), Options()), path)


def cluster(
    results: Any,
    query: str | None = None,
    *,
    clusters: int | None = None,
    depth: int | None = None,
    language: str | None = None,
) -> Clustering:
    """Put search results or pages into named groups. The same results in any order give the same groups.

    `results` are strings, HTML pages, mappings with a title, snippet and url, a data frame, or a search engine's
    parsed response. The words of `query` are discounted. `clusters` is how many groups to make, where it should not
    be found. `depth` is the levels of categories: 2 for over 250 results without `clusters`, and otherwise 1.
    `language` chooses stop words and stems, where it should not be told from the text.
    """
    _check_number("clusters", clusters, MOST_CLUSTERS)
    _check_number("depth", depth, MOST_LEVELS)
    if not isinstance(query, str | None):
        raise TextBayesError(f"query is the text that was searched for, not {query!r}.")
    are_pages = _are_pages(results)
    results = Results.of(results)
    query = results.query if query is None else query
    progress("Finding terms and copies")
    from_web = bool(query) or are_pages or _have_web_addresses(results)
    collection = Collection.of(results.texts(), query or "", language, from_web)
    row_of, language = collection.row_of_input, collection.language
    progress("Grouping")
    depth = depth or (1 if clusters or len(collection.texts) <= SHORT_LIST else 2)
    groups, points = collection.directory(clusters and int(clusters), depth)
    if clusters and len(groups) < clusters:
        note(f"Made {len(groups)} of the {clusters} clusters: the results differ in no more ways than that.")

    positions, bounds = np.argsort(row_of, kind="stable"), np.r_[0, np.cumsum(collection.n_copies)]

    def described(group: Group) -> Cluster:
        members = np.sort(positions[ranges(bounds[group.rows], bounds[group.rows + 1])[0]]).tolist()
        return Cluster(group.phrases[0], members, group.phrases[1:], list(map(described, group.children)))

    placed = np.zeros(len(collection.texts), bool)
    for group in groups:
        placed[group.rows] = True
    sets = sorted(positions[bounds[row] : bounds[row + 1]].tolist() for row in np.flatnonzero(collection.n_copies > 1))
    other, copies = np.flatnonzero(~placed[row_of]).tolist(), {first: rest for first, *rest in sets}
    return Clustering(list(map(described, groups)), other, copies, query, language, results, points[row_of])


def _are_pages(values: object) -> bool:
    """Whether this is a list in which most items, as far as a sample shows, are HTML pages."""
    sample = values[:: 1 + len(values) // 20] if isinstance(values, list | tuple) else []
    return 2 * sum(isinstance(value, str) and is_page(value) for value in sample) > len(sample)


def _have_web_addresses(results: Results) -> bool:
    return 2 * sum(bool(_WEB_ADDRESS.search(url)) for url in results.urls) > len(results)


def _check_number(name: str, value: object, most: int) -> None:
    if value is not None:
        whole_number(name, value, 1, most)
