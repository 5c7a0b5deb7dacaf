import json
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import textbayes as tb

RAIN = "<b>rain</b>"
NET = tb.BayesianNetwork(
    {RAIN: ["yes", "no"], "lawn": ["wet", "dry"]},
    {"lawn": [RAIN]},
    {RAIN: [0.2, 0.8], "lawn": [[0.9, 0.1], [0.1, 0.9]]},
)
WET = {"lawn": "wet"}
QUERIES = {
    tb.Marginals: lambda: NET.marginals(WET),
    tb.BatchMarginals: lambda: NET.batch_marginals([WET, {}]),
    tb.JointDistribution: lambda: NET.joint(WET, None),
    tb.JointExplanation: lambda: NET.most_probable(WET),
    tb.JointExplanations: lambda: NET.explanations(WET),
    tb.Decision: lambda: NET.decide(WET, {RAIN: ["yes", "no"], "<b>go</b>": [0, 100], "stay": [70, 80]}),
    tb.Messages: lambda: NET.messages(WET),
    tb.GibbsEstimate: lambda: NET.gibbs(WET, samples=400),
    tb.WeightedEstimate: lambda: NET.likelihood_weighting(WET, samples=2000),
}


@pytest.mark.parametrize("kind", QUERIES, ids=lambda kind: kind.__name__)
def test_every_result_is_json_a_frame_and_escaped_html(kind):
    result = QUERIES[kind]()
    assert type(result) is kind
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert pickle.loads(pickle.dumps(result)).to_frame().equals(result.to_frame())
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_frames_hold_the_posterior():
    assert NET.marginals(WET, RAIN).to_frame().to_numpy().tolist()[0] == [RAIN, "yes", pytest.approx(9 / 13)]
    for result in NET.joint(WET, RAIN), NET.explanations(WET):
        by_state = result.to_frame().set_index(RAIN)["probability"].to_dict()
        assert by_state == pytest.approx({"yes": 9 / 13, "no": 4 / 13})


def test_a_batch_keeps_the_index_of_its_cases():
    frame = NET.batch_marginals(pd.DataFrame({"lawn": ["wet", "?"]}, index=[7, 3]), RAIN, na="?").to_frame()
    assert frame[f"P({RAIN}=yes)"].to_dict() == pytest.approx({7: 9 / 13, 3: 0.2})


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_marks_are_empty_cells_in_every_form_of_table(form):
    learnt = tb.BayesianNetwork.learn(form({"a": [1, 2, -9, 2]}), na=[-9], missing="drop", prior=0)
    assert learnt.marginals() == {"a": pytest.approx({"1": 1 / 3, "2": 2 / 3})}


def test_a_large_result_prints_briefly():
    net = tb.BayesianNetwork({f"v{i}": ["a", "b"] for i in range(300)})
    assert len(repr(net.marginals())) < 1200
    assert repr(net.marginals(None, "v0")) == "{'v0': {'a': 0.5, 'b': 0.5}}"
