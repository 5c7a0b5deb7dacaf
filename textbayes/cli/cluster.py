"""`textbayes cluster`."""

import click

from textbayes.api.outputs import check_table_output
from textbayes.cli.console import show
from textbayes.cli.options import data_options


@click.command()
@click.argument("data", nargs=-1)
@click.option("--query", metavar="WORDS", help="What was searched for. Its words are discounted.")
@click.option("--clusters", type=int, metavar="K", help="How many clusters to make. Found from the data by default.")
@click.option("--depth", type=int, metavar="N", help="Levels of categories: by default 2 for a large collection, or 1.")
@click.option("--language", metavar="NAME", help="For stop words and stems. Told from the text by default.")
@data_options
@click.option("--json", "as_json", is_flag=True, help="Print the clusters as JSON.")
@click.option(
    "-o", "--output", metavar="FILE", help="Write each row with its cluster, in the format that the extension names."
)
@click.option("--report", metavar="PAGE.html", help="Write a page with the clusters, a filter box and a map.")
@click.option("--save", metavar="MODEL", help="Write a classifier that files new pages under these clusters.")
def cluster(
    data: tuple[str, ...],
    query: str | None,
    clusters: int | None,
    depth: int | None,
    language: str | None,
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    as_json: bool,
    output: str | None,
    report: str | None,
    save: str | None,
) -> None:
    """Put search results or web pages into named groups.

    DATA is JSON, JSON Lines or a table with title, snippet and url; a saved response of Elasticsearch, OpenSearch,
    Solr or SearXNG; a folder of pages; or lines of text. Nothing is fetched from the network.
    """
    import json
    import os

    from textbayes.clustering import clusters as clustering
    from textbayes.clustering.search_results import read_results
    from textbayes.datasets.records import ReadOptions
    from textbayes.files import check_output
    from textbayes.messages import note
    from textbayes.reports.clusters import clusters_summary, clusters_table, clusters_text

    paths = list(filter(None, [output, report, save]))
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise click.UsageError("Two of -o, --report and --save name the same file.")
    check_table_output(output, data or ["-"])
    check_output(report, data or ["-"], "report")
    check_output(save, data or ["-"], "model")
    results = read_results(data, ReadOptions(text=text, encoding=encoding, header=header))
    found = clustering.cluster(results, query, clusters=clusters, depth=depth, language=language)
    if report:
        from textbayes.reports.cluster_page import cluster_page
        from textbayes.reports.page import write_page

        write_page(cluster_page(found), report)
        note(f"Wrote {report}.")
    if save:
        found.save(save, depth or 1)
        note(f"Wrote {save}. File new pages with: textbayes classify {save} PAGES")
    if output:
        from textbayes.datasets.writing import write_table

        write_table([clusters_table(found, depth or 1)], output, json_lines=as_json and output == "-")
        if output == "-":
            return
        note(f"Wrote {output}.")
    show(json.dumps(clusters_summary(found)) if as_json else clusters_text(found))
