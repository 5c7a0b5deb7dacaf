"""Models saved by earlier releases open, whole, and predict as they did."""

import dataclasses
import json
import re
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import textbayes as tb
from textbayes.models.model_file import FORMAT, PARTS

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.tbm")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_pinned_model_predicts_as_it_did(path):
    pinned = json.loads(path.with_name("expected.json").read_text())
    model, queries, expected = tb.load(path), pinned["queries"], pinned["models"][path.stem]
    if "classes" in expected:
        assert model.classes_.tolist() == expected["classes"]
        assert (model.estimate_ and model.estimate_["accuracy"]) == pytest.approx(expected["estimate"])
        numbers = model.predict_proba(queries)
    else:
        numbers = np.array(model.predict(queries, return_std=True))
    assert numbers == pytest.approx(np.array(expected["numbers"]), rel=1e-9, abs=1e-12)
    assert tb.inspect(model) and len(model.explain(queries)) == len(queries)


def test_every_part_of_the_current_format_is_pinned():
    found = set()
    for path in SAVED.glob(f"format-{FORMAT}/*.tbm"):
        with zipfile.ZipFile(path) as archive:
            found.update(re.findall(r'"part": "(\w+)"', archive.read("header.json").decode()))
    assert found == set(PARTS)


@pytest.mark.parametrize("name", PARTS)
def test_the_manual_lists_the_fields_of_every_part(name):
    module, _, attribute = PARTS[name].rpartition(".")
    fields = [f.name for f in dataclasses.fields(getattr(import_module(f"textbayes.{module}"), attribute)) if f.init]
    assert f"| `{name}` | {', '.join(fields)} |" in (SAVED.parents[1] / "docs/model-format.md").read_text("utf-8")
