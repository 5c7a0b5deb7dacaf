"""From the header of an older model file to that of the current format. Arrays are left as they are."""

from collections.abc import Callable
from typing import Any

from textbayes.text.stemming import FORMAT_1_STEMMERS

Node = dict[str, Any]
"""A value of the header, as docs/model-format.md describes it."""


def migrated(model: Node, old: int) -> Node:
    """The `model` of a header in the format `old`, in the current format."""
    for step in sorted(MIGRATIONS):
        if step >= old:
            model = MIGRATIONS[step](model)
    return model


def _to_format_2(model: Node) -> Node:
    """Format 2 has named blocks of features, a head, and settings apart from the record of training."""
    fields = model["fields"]
    featurizers = {"words": _part("word_featurizer", vocabulary=_with_format_1_stemmer(fields["vocabulary"]))}
    if model["part"] == "regressor":
        html = fields["vocabulary"]["fields"]["tokenizer"]["fields"]["html"]
        training = dict(fields["training"]["fields"])
        options = dict(training.pop("settings")["json"])
        columns = options.pop("columns", None)
        return _part(
            "regressor",
            featurizers={"map": featurizers | {"lengths": _part("length_featurizer", html=html)}},
            line=_renamed(fields["line"], "doubts", "weight_variances"),
            settings=_part("settings", options=_json(options), columns=_json(columns)),
            training=_part("regression_training", **training),
            target=fields["target"],
        )
    summary = fields["summary"]["json"]
    recorded = "method", "documents", "unlabelled", "class_sizes", "chosen"
    return _part(
        model["part"],
        featurizers={"map": featurizers},
        views={"map": {"words": fields["views"]}},
        head=_part("class_head", **{name: fields[name] for name in ("labels", "label_type", "calibration", "prior")}),
        evidence=_renamed(fields["evidence"], "lone", "singleton_rate"),
        settings=_part("settings", options=_json(summary["options"]), columns=_json(summary.get("columns"))),
        training=_part("training", **{name: _json(summary[name]) for name in recorded}),
        familiarity=_renamed(fields["familiarity"], "shares", "class_factors"),
    )


MIGRATIONS: dict[int, Callable[[Node], Node]] = {1: _to_format_2}
"""For each older format, the step to the next."""


def _with_format_1_stemmer(vocabulary: Node) -> Node:
    """The vocabulary, naming the stemmer that it was made with where that has changed since."""
    settings = vocabulary["fields"]["tokenizer"]["fields"]
    stem = FORMAT_1_STEMMERS.get(settings["stem"], settings["stem"])
    tokenizer = _part(vocabulary["fields"]["tokenizer"]["part"], **settings | {"stem": stem})
    return _part(vocabulary["part"], **vocabulary["fields"] | {"tokenizer": tokenizer})


def _part(part: str, /, **fields: Any) -> Node:
    return {"part": part, "fields": fields}


def _json(value: Any) -> Any:
    return {"json": value} if isinstance(value, list | dict) else value


def _renamed(node: Node | None, old: str, new: str) -> Node | None:
    """A part, which may be null, with one field under another name."""
    if node is None:
        return None
    return _part(node["part"], **{new if name == old else name: value for name, value in node["fields"].items()})
