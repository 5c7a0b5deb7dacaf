"""Clustering the documents in files."""

import os
from typing import TYPE_CHECKING, Any

from textbayes.api.arguments import Columns, Files, data_files, paths_among, read_options
from textbayes.api.outputs import check_table_output
from textbayes.clustering.clusters import Clustering, cluster
from textbayes.clustering.search_results import read_results
from textbayes.datasets.records import concat_tables
from textbayes.datasets.writing import append_columns, make_table, write_table
from textbayes.errors import TextBayesError
from textbayes.files import PathLike, check_output

if TYPE_CHECKING:
    import pyarrow as pa


def cluster_files(
    data: Files,
    query: str | None = None,
    *,
    clusters: int | None = None,
    depth: int | None = None,
    language: str | None = None,
    encoder: Any = None,
    text: Columns = (),
    encoding: str = "utf-8",
    header: bool = True,
    output: PathLike | None = None,
    json_lines: bool = False,
    report: PathLike | None = None,
    save: PathLike | None = None,
) -> Clustering:
    """Put the results, pages or texts in files into named groups, as ``textbayes cluster`` does.

    Parameters
    ----------
    data : str, path-like or list of them
        Files, folders or globs, in any form that the commands read. "-" is standard input.
    query : str, default=None
        What was searched for. Its words are discounted.
    clusters : int, default=None
        The most groups to make. By default their number is found.
    depth : int, default=None
        The levels of categories. If it is given, the labels in `output` and `save` are paths of that depth.
    language : str, default=None
        The language of stop words and stems. By default it is detected.
    encoder : str, path-like or object, default=None
        A pretrained encoder to use beside the words, as for `TextClassifier`.
    text : str, int or list of them, default=()
        The columns of text, by name or by number from 1. By default they are found.
    encoding : str, default="utf-8"
        The encoding of the files.
    header : bool, default=True
        False says that a table's first row is data.
    output : str or path-like, default=None
        A table to write, of the input's rows with a `cluster` column. "-" is standard output.
    json_lines : bool, default=False
        Whether `output` is JSON Lines whatever its name.
    report : str or path-like, default=None
        An HTML page to write.
    save : str or path-like, default=None
        A model file to write, of a classifier that files new documents under the clusters.

    Returns
    -------
    Clustering
        The groups.

    Examples
    --------
    >>> import textbayes as tb
    >>> tb.cluster_files("corpora/jaguar.json", "jaguar").clusters[0].label
    'cars'
    """
    outputs = paths_among(output, report, save)
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise TextBayesError("Two of -o, --report and --save name the same file.")
    files = data_files(data)
    check_table_output(output, paths_among(files))
    check_output(report, paths_among(files), "report")
    check_output(save, paths_among(files), "model")

    results = read_results(files, read_options(None, text=text, encoding=encoding, header=header))
    found = cluster(results, query, clusters=clusters, depth=depth, language=language, encoder=encoder)
    if report is not None:
        found.save_report(report)
    if save is not None:
        found.save(save, depth or 1)
    if output is not None:
        write_table([_rows_with_clusters(found, depth or 1)], output, json_lines=json_lines)
    return found


def _rows_with_clusters(found: Clustering, depth: int) -> "pa.Table":
    """The input's rows, or else what was read of each result, and then its `cluster`."""
    results = found.results
    if results.tables and sum(map(len, results.tables)) == len(results):
        rows = concat_tables(results.tables)
    else:
        rows = make_table({"title": results.titles, "snippet": results.snippets, "url": results.urls})
    return append_columns(rows, {"cluster": found.labels(depth)})
