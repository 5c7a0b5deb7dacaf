import numpy as np
import pandas as pd
import pytest

from textbayes import BayesianNetwork, TextBayesError


def test_an_unknown_state_is_named_with_the_valid_ones(lawn):
    with pytest.raises(TextBayesError, match=r"'Lawn' has no state 'damp'. Choose from: wet, dry"):
        lawn.marginals({"Lawn": "damp"})
    with pytest.raises(TextBayesError, match=r"Case 1 .*Unknown variable 'lawn'. Choose from: Rain, Lawn"):
        lawn.batch_marginals([{}, {"lawn": "wet"}])


@pytest.mark.parametrize("missing", [None, "", np.nan, np.float32("nan"), pd.NA])
def test_a_missing_value_is_summed_out(lawn, missing):
    assert lawn.probability({"Rain": missing, "Lawn": "wet"}) == pytest.approx(13 / 50)


@pytest.mark.parametrize("likelihood", [[3, 1], (0.6, 0.2), np.array([3e-310, 1e-310]), {"dry": 1e300, "wet": 3e300}])
def test_only_the_proportions_of_a_likelihood_matter(lawn, likelihood):
    assert lawn.marginals({"Lawn": likelihood})["Rain"]["yes"] == pytest.approx(0.56 / 1.52)


@pytest.mark.parametrize("likelihood", [[1], [0, 0], [-1, 2], [np.inf, 1], ["wet", "dry"], {}])
def test_a_bad_likelihood_is_refused(lawn, likelihood):
    with pytest.raises(TextBayesError, match=r"likelihood of 'Lawn'.*\(wet, dry\)"):
        lawn.marginals({"Lawn": likelihood})


def test_numbers_and_booleans_name_states():
    net = BayesianNetwork({"n": [5, 0], "b": [False, True]}, tables={"n": [0.3, 0.7], "b": [0.1, 0.9]})
    for zero in (0, "0", 0.0, np.int64(0)):
        assert net.probability({"n": zero, "b": np.True_}) == pytest.approx(0.63)


def test_impossible_evidence_is_refused_by_every_query():
    copy = [[1, 0], [0, 1]]
    net = BayesianNetwork(
        dict.fromkeys("XYZ", (0, 1)), {"Y": ["X"], "Z": ["Y"]}, {"X": [0.5, 0.5], "Y": copy, "Z": [[0.3, 0.7]] * 2}
    )
    evidence = {"X": 0, "Y": 1}
    queries = [net.marginals, net.messages, net.most_probable, net.gibbs, lambda e: net.joint(e, "Z")]
    for query in [*queries, lambda e: net.marginals(e, compiled=False)]:
        with pytest.raises(TextBayesError, match="impossible: X=0, Y=1 has probability 0"):
            query(evidence)
    with pytest.raises(TextBayesError, match=r"\(X=0, Y=1\): its probability is 0"):
        net.likelihood_weighting(evidence, samples=100)
    assert net.probability(evidence) == 0


def test_only_the_conflicting_findings_are_blamed(asia):
    evidence = dict.fromkeys(asia.variables, "yes") | {"either": "no", "tub": "no"}
    with pytest.raises(TextBayesError, match=r"^Case 2 .*impossible: lung=yes, either=no has"):
        asia.batch_marginals([{}, {}, evidence])
    for query in (asia.gibbs, lambda e: asia.marginals(e, compiled=False)):
        with pytest.raises(TextBayesError, match="impossible: lung=yes, either=no has"):
            query(evidence)
