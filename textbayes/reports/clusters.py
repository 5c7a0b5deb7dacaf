"""Clusters for the terminal, as a table and as JSON."""

from collections.abc import Iterator
from typing import Any

from textbayes.clustering.clusters import Cluster, Clustering
from textbayes.messages import counted, printable
from textbayes.reports.terminal import excerpt

_EXAMPLES = 3
_WIDTH = 90


def clusters_summary(found: Clustering) -> dict[str, Any]:
    def described(cluster: Cluster) -> dict[str, Any]:
        return vars(cluster) | {"children": list(map(described, cluster.children))}

    return {
        "query": found.query,
        "language": found.language,
        "clusters": list(map(described, found.clusters)),
        "other": found.other,
        "copies": [[first, *rest] for first, rest in found.copies.items()],
    }


def clusters_table(found: Clustering, depth: int) -> Any:
    """The input's rows, or else what was read of each result, and then its `cluster`."""
    from textbayes.datasets.records import concat_tables
    from textbayes.datasets.writing import append_columns, make_table

    results = found.results
    if results.tables and sum(map(len, results.tables)) == len(results):
        rows = concat_tables(results.tables)
    else:
        rows = make_table({"title": results.titles, "snippet": results.snippets, "url": results.urls})
    return append_columns(rows, {"cluster": found.labels(depth)})


def clusters_text(found: Clustering) -> str:
    """Each cluster with its subcategories, or else with its first few results."""
    hidden = later_copies(found)

    def examples(members: list[int]) -> Iterator[str]:
        entries = [member for member in members if member not in hidden]
        for member in entries[:_EXAMPLES]:
            copies = len(found.copies.get(member, ()))
            yield f"    {heading(found, member)}" + (f"  (+{counted(copies, 'copy', 'copies')})" if copies else "")
        if len(entries) > _EXAMPLES:
            yield f"    ... and {len(entries) - _EXAMPLES:,} more"

    def tree(cluster: Cluster, level: int) -> Iterator[str]:
        yield f"{'    ' * level}{cluster.label} ({len(cluster.members):,})   {', '.join(cluster.phrases)}".rstrip()
        for child in cluster.children:
            yield from tree(child, level + 1)

    lines = [overview(found)]
    for cluster in found.clusters:
        lines += ["", *tree(cluster, 0), *(() if cluster.children else examples(cluster.members))]
    if found.other:
        lines += ["", f"Other ({len(found.other):,})", *examples(found.other)]
    return "\n".join(map(printable, lines))


def overview(found: Clustering) -> str:
    if not len(found.results):
        return "There are no results to cluster."
    merged = len(later_copies(found))
    copies = f", with {counted(merged, 'near-duplicate')} merged" if merged else ""
    return f"{counted(len(found.results), 'result')} in {counted(len(found.clusters), 'cluster')}{copies}."


def later_copies(found: Clustering) -> set[int]:
    return {copy for rest in found.copies.values() for copy in rest}


def heading(found: Clustering, position: int) -> str:
    """A result's title, or what can stand for one."""
    results = found.results
    texts = results.titles[position], results.snippets[position], results.urls[position]
    return next(filter(None, (excerpt(text, _WIDTH) for text in texts)), "(empty)")
