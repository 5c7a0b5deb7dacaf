"""`textbayes network`: discrete Bayesian networks."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textbayes.cli.console import show
from textbayes.cli.flags import data_options, number_or_name
from textbayes.errors import TextBayesError
from textbayes.messages import note

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork

Answer = tuple[dict[str, Any], Iterable[Sequence[str]]]
"""A result as JSON, and as rows of text."""

_seed = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Seed of random draws.")
_na = click.option("--na", multiple=True, metavar="TEXT", help="Text that marks a missing value. Repeatable.")
_output = click.option("-o", "--output", metavar="FILE", help="File to write: .csv, .tsv, .jsonl, .parquet or .xlsx.")
_json_lines = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of CSV.")


@click.group()
def network() -> None:
    """Query, learn and sample discrete Bayesian networks."""


@network.command()
@click.argument("path", metavar="NETWORK")
@click.argument("variables", nargs=-1)
@click.option("-e", "--evidence", "hard", multiple=True, metavar="VARIABLE=STATE", help="A finding. Repeatable.")
@click.option("--likelihood", "soft", multiple=True, metavar="VARIABLE=W,W,...", help="A weight for each state.")
@click.option("--joint", is_flag=True, help="Give the joint distribution of VARIABLES.")
@click.option("--probability", is_flag=True, help="Give the probability of the evidence.")
@click.option("--explain", type=click.IntRange(min=1), metavar="N", help="Give the N most probable explanations.")
@click.option("--decide", metavar="TABLE", help="Give the best action: TABLE has a column a variable and an action.")
@click.option("--messages", is_flag=True, help="Give Pearl's pi and lambda messages (polytrees only).")
@click.option(
    "--method",
    type=click.Choice(["exact", "gibbs", "weighting"]),
    default="exact",
    show_default=True,
    help="How to find marginals.",
)
@click.option("--samples", type=int, help="Samples in all, for gibbs and weighting.")
@click.option("--chains", type=int, help="Chains, for gibbs.")
@_seed
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def query(
    path: str,
    variables: tuple[str, ...],
    hard: tuple[str, ...],
    soft: tuple[str, ...],
    method: str,
    samples: int | None,
    chains: int | None,
    seed: int,
    as_json: bool,
    **questions: Any,
) -> None:
    """Give the marginals of VARIABLES (by default, all) in a BIF or XMLBIF file, or answer another question."""
    from textbayes.network import BayesianNetwork

    asked = [name for name, value in questions.items() if value]
    if len(asked) + (method != "exact") > 1:
        raise click.UsageError(f"Give only one of {', '.join(f'--{name}' for name in questions)} and --method.")
    if variables and set(asked) - {"joint"}:
        raise click.UsageError(f"--{asked[0]} takes no VARIABLES. Give a finding as -e VARIABLE=STATE.")
    if (samples is not None and method == "exact") or (chains is not None and method != "gibbs"):
        raise click.UsageError("--samples needs --method gibbs or weighting, and --chains needs --method gibbs.")
    net = BayesianNetwork.load(path)
    evidence, chosen = _evidence(net, hard, soft), variables or None
    effort = _given(samples=samples, chains=chains)
    answers = {
        "exact": lambda: _marginals({"marginals": net.marginals(evidence, chosen, compiled=False).to_dict()}),
        "gibbs": lambda: _marginals(net.gibbs(evidence, chosen, seed=seed, **effort).to_dict()),
        "weighting": lambda: _marginals(net.likelihood_weighting(evidence, chosen, seed=seed, **effort).to_dict()),
        "joint": lambda: _joint(net, evidence, tuple(dict.fromkeys(variables or net.variables))),
        "probability": lambda: _probability(net, evidence),
        "explain": lambda: _explanations(net, evidence, questions["explain"]),
        "decide": lambda: _decision(net, evidence, questions["decide"]),
        "messages": lambda: _messages(net, evidence),
    }
    result, rows = answers[asked[0] if asked else method]()
    show(json.dumps(result) if as_json else _aligned(rows))


@network.command()
@click.argument("path", metavar="NETWORK")
@click.argument("data", nargs=-1)
@click.option("-v", "--variable", "variables", multiple=True, help="Variable to give; by default, all. Repeatable.")
@_na
@data_options
@_output
@_json_lines
def batch(
    path: str,
    data: tuple[str, ...],
    variables: tuple[str, ...],
    na: tuple[str, ...],
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    output: str | None,
    as_json: bool,
) -> None:
    """Add the marginals to each row of a table of cases.

    The evidence is every column that is named after a variable, unless --text names those to use.
    """
    from textbayes.api.outputs import check_table_output
    from textbayes.datasets.reading import ReadOptions, read_table
    from textbayes.datasets.writing import append_columns, write_table
    from textbayes.network import BayesianNetwork
    from textbayes.network.cases import select_columns

    check_table_output(output, [path, *(data or ["-"])])
    net, found = BayesianNetwork.load(path), read_table(data, ReadOptions(encoding=encoding, header=header))
    names = found.table.column_names
    given = text or [name for name in names if name in net.states] or names
    if not text and (others := [name for name in names if name not in given]):
        note(f"Not variables of the network, so only copied: {', '.join(others)}.")
    with _naming_rows(found.places):
        marginals = net.batch_marginals(select_columns(found.table, given), variables or None, na=na)
    write_table([append_columns(found.table, marginals.by_state())], output, json_lines=as_json)


@network.command()
@click.argument("data", nargs=-1)
@click.option("-o", "--output", required=True, metavar="NETWORK", help="File to write: .bif, .xml or .dot.")
@click.option("--method", metavar="cheng|chow-liu", help="How to find the arcs.  [default: cheng]")
@click.option("--significance", type=float, help="Level of Cheng's tests; lower gives fewer arcs.  [default: 0.01]")
@click.option("--structure", metavar="NETWORK", help="Keep this network's states and arcs, and learn only its tables.")
@click.option(
    "--prior",
    default="uniform",
    show_default=True,
    metavar="uniform|jeffreys|COUNT",
    help="Pseudo-count of each cell; 0 is maximum likelihood.",
)
@click.option("--missing", default="em", show_default=True, metavar="em|gibbs|drop", help="How to treat empty cells.")
@_na
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Column to leave out, by name or number. Repeatable.")
@data_options
@_seed
@click.option("--json", "as_json", is_flag=True, help="Print the variables and arcs as one JSON object.")
def learn(
    data: tuple[str, ...],
    output: str,
    method: str | None,
    significance: float | None,
    structure: str | None,
    prior: str,
    na: tuple[str, ...],
    ignore: tuple[str, ...],
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    as_json: bool,
    **fitting: Any,
) -> None:
    """Learn a network from a table with a column for each variable and a row for each case.

    Every column is used, unless --text names those to use.
    """
    from textbayes.datasets.reading import ReadOptions, read_table
    from textbayes.files import check_output
    from textbayes.network import BayesianNetwork, interchange
    from textbayes.network.cases import select_columns

    search = _given(method=method, significance=significance)
    if structure and search:
        raise click.UsageError("--structure gives the arcs, so leave out --method and --significance.")
    interchange.writer_for(Path(output))
    check_output(output, [*(data or ["-"]), structure], "network")
    fit = BayesianNetwork.load(structure).with_tables_from if structure else BayesianNetwork.learn
    found = read_table(data, ReadOptions(encoding=encoding, header=header))
    with _naming_rows(found.places):
        net = fit(select_columns(found.table, text, ignore), prior=number_or_name(prior), na=na, **search, **fitting)
    net.save(output)
    note(
        f"Wrote {output}: {len(net.variables):,} variables and {len(net.arcs):,} arcs, from {len(found.table):,} rows."
    )
    if as_json:
        show(json.dumps({"cases": len(found.table), "states": dict(net.states), "arcs": net.arcs}))
    elif net.arcs:
        show(_aligned((parent, "->", child) for parent, child in net.arcs))


@network.command()
@click.argument("path", metavar="NETWORK")
@click.option("-n", "count", type=click.IntRange(min=1), default=1000, show_default=True, help="Number of cases.")
@_seed
@_output
@_json_lines
def sample(path: str, count: int, seed: int, output: str | None, as_json: bool) -> None:
    """Draw random cases from a network."""
    from textbayes.api.outputs import check_table_output
    from textbayes.datasets.writing import write_table
    from textbayes.network import BayesianNetwork

    net = BayesianNetwork.load(path)
    check_table_output(output, [path], net.states)
    write_table(net.sample_tables(count, seed=seed), output, json_lines=as_json)


@network.command()
@click.argument("path", metavar="NETWORK")
@click.argument("output")
def convert(path: str, output: str) -> None:
    """Write a network as BIF (.bif), XMLBIF (.xml) or a Graphviz graph (.dot)."""
    from textbayes.files import check_output
    from textbayes.network import BayesianNetwork

    check_output(output, [path])
    BayesianNetwork.load(path).save(output)


def _evidence(net: "BayesianNetwork", hard: Sequence[str], soft: Sequence[str]) -> dict[str, Any]:
    """A name may hold an equals sign, so a finding is cut at the first one that follows a variable."""
    evidence: dict[str, Any] = {}
    for i, finding in enumerate([*hard, *soft]):
        cuts = [k for k, character in enumerate(finding[:-1]) if character == "="]
        if not cuts:
            raise click.UsageError(f"Write a finding as VARIABLE=STATE, and a likelihood as VARIABLE=W,W: {finding!r}.")
        cut = next((k for k in cuts if finding[:k] in net.states), cuts[0])
        variable, value = finding[:cut], finding[cut + 1 :]
        if variable in evidence:
            raise click.UsageError(f"The evidence names {variable!r} twice. Keep one finding.")
        evidence[variable] = value if i < len(hard) else value.split(",")
    return evidence


@contextmanager
def _naming_rows(places: Any) -> Iterator[None]:
    from textbayes.network.findings import CaseError

    try:
        yield
    except CaseError as error:
        raise TextBayesError(f"{places[error.case]}: {error.cause}") from None


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _marginals(result: dict[str, Any]) -> Answer:
    for key, sentence in (("r_hat", "R-hat: {:.3f}"), ("effective_samples", "Effective samples: {:,.0f}")):
        if key in result:
            note(sentence.format(result[key]))
    return result, (
        ("" if k else variable, state, _percent(p))
        for variable, states in result["marginals"].items()
        for k, (state, p) in enumerate(states.items())
    )


def _joint(net: "BayesianNetwork", evidence: Mapping[str, Any], variables: Sequence[str]) -> Answer:
    joint = net.joint(evidence, variables)
    rows = [(*states, _percent(p)) for states, p in joint.items()]
    return joint.to_dict(), [(*variables, "probability"), *rows]


def _probability(net: "BayesianNetwork", evidence: Mapping[str, Any]) -> Answer:
    log = net.log_probability(evidence)
    exact = Decimal(log).exp()  # It may lie beyond the range of a float.
    result = {"probability": min(float(exact), sys.float_info.max), "log_probability": log if exact else None}
    return result, [[f"{exact:.6g}"]]


def _explanations(net: "BayesianNetwork", evidence: Mapping[str, Any], n: int) -> Answer:
    found = net.explanations(evidence, n)
    rows = [(variable, *(e.states[variable] for e in found)) for variable in found[0].states]
    return found.to_dict(), [("", *(_percent(e.probability) for e in found)), *rows]


def _decision(net: "BayesianNetwork", evidence: Mapping[str, Any], path: str) -> Answer:
    from textbayes.datasets.reading import read_table

    decision = net.decide(evidence, read_table(path).table)
    rows = [(action, f"{utility:.6g}") for action, utility in decision.expected_utilities.items()]
    return decision.to_dict(), [("action", "expected utility"), *rows]


def _messages(net: "BayesianNetwork", evidence: Mapping[str, Any]) -> Answer:
    result = net.messages(evidence).to_dict()
    rows = [
        (message["kind"], " -> ".join(message["variables"]), " ".join(f"{p:.4g}" for p in message["values"]))
        for message in result["messages"]
    ]
    return result, rows


def _percent(p: float) -> str:
    return f"{100 * p:.3g}%" if 0 < p < 1e-4 else f"{p:.2%}"


def _aligned(rows: Iterable[Sequence[str]]) -> str:
    """Columns of percentages line up on the right, and the others on the left."""
    from textbayes.reports.terminal import table

    cells = list(rows)
    return "\n".join(table(cells[0], cells[1:], "".join(">" if cell.endswith("%") else "<" for cell in cells[-1])))
