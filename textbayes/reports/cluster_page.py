"""Clusters as one HTML page, with a filter and a map."""

from typing import Any

import numpy as np

from textbayes.clustering.clusters import Cluster, Clustering
from textbayes.clustering.tsne import flatten
from textbayes.reports.clusters import heading, later_copies, overview
from textbayes.reports.page import render
from textbayes.reports.terminal import excerpt

_MOST_DOTS = 600
_MOST_OPEN = 400
_SNIPPET = 280
_COLOURS = 12
_LINE, _BASELINE = 13, 4
_REACH = 32
_MAP = np.array([400, 320])
_MARGIN = np.array([36, 24])


def cluster_page(found: Clustering) -> str:
    hidden = later_copies(found)

    def entry(position: int) -> dict[str, Any]:
        title, snippet = heading(found, position), excerpt(found.results.snippets[position], _SNIPPET)
        return {
            "position": position,
            "title": title,
            "snippet": "" if snippet == title else snippet,
            "url": found.results.urls[position],
            "copies": list(map(entry, found.copies.get(position, ()))),
        }

    def section(cluster: Cluster) -> dict[str, Any]:
        deeper = {member for child in cluster.children for member in child.members}
        entries = [entry(member) for member in cluster.members if member not in hidden and member not in deeper]
        return vars(cluster) | {"entries": entries, "children": list(map(section, cluster.children))}

    sections = [section(cluster) | {"colour": f"c{i % _COLOURS}"} for i, cluster in enumerate(found.clusters)]
    if found.other:
        sections.append(section(Cluster("Other", found.other, [], [])) | {"colour": "other"})
    return render(
        "clusters",
        query=found.query,
        overview=overview(found),
        sections=sections,
        opened=len(found.results) <= _MOST_OPEN,
        **_map(found, sections, hidden),
    )


def _map(found: Clustering, sections: list[dict[str, Any]], hidden: set[int]) -> dict[str, Any]:
    """A dot for each result, or for a sample of them, and the names of the best clusters where they have room."""
    group_of = {
        member: i for i, section in enumerate(sections) for member in section["members"] if member not in hidden
    }
    shown = np.sort(np.random.default_rng(0).permutation(sorted(group_of))[:_MOST_DOTS]).astype(int)
    gap = min(0.032, 0.4 / (1 + len(shown)) ** 0.5)
    places = _MARGIN + flatten(found.points[shown], gap) * (_MAP - 2 * _MARGIN)
    groups = np.array([group_of[position] for position in shown])
    dots = [
        {"position": position, "x": x, "y": y, "colour": sections[group]["colour"], "title": heading(found, position)}
        for position, (x, y), group in zip(shown.tolist(), places.round(1).tolist(), groups, strict=True)
    ]
    names = _names([cluster.label for cluster in found.clusters[:_COLOURS]], places, groups)
    return {"dots": dots, "names": names, "size": _MAP.tolist(), "sampled": len(shown) < len(group_of)}


def _names(labels: list[str], places: np.ndarray, groups: np.ndarray) -> list[dict[str, Any]]:
    """Each name goes above, below or beside its dots, within reach of their middle, wherever it hides least.

    A dot counts as its share of its group, and a name that would hide half a group is left out.
    """
    names: list[dict[str, Any]] = []
    for group, label in enumerate(labels):
        if not len(own := places[groups == group]):
            continue
        label, (x, y) = excerpt(label, 24), (middle := np.median(own, axis=0))
        half = 3.5 * len(label)
        (left, top), (right, bottom) = np.clip([own.min(axis=0), own.max(axis=0)], middle - _REACH, middle + _REACH)
        spots = [(x, top - 12), (x, bottom + 12), (right + half + 8, y), (left - half - 8, y)]
        spots += [(x, top - 12 - _LINE), (x, bottom + 12 + _LINE)]
        centres = np.clip(spots, (half, _LINE), _MAP - (half, _LINE)).round()
        covered = (abs(places - centres[:, None]) < (half + 4, 10)).all(axis=2)
        hidden = covered @ (1 / np.bincount(groups)[groups])
        for name in names:
            hidden += (abs(centres - (name["x"], name["y"] - _BASELINE)) < (half + name["half"], _LINE)).all(axis=1)
        if hidden.min() < 0.5:
            x, y = centres[hidden.argmin()].tolist()
            names.append({"label": label, "x": x, "y": y + _BASELINE, "half": half})
    return names
