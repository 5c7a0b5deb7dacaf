import pytest

from tests.network.oracles import enumerate_joint, random_evidence, random_network
from textbayes import TextBayesError


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("n", [1, 4, 10_000])
def test_explanations_match_brute_force(seed, n):
    net = random_network(seed, zeros=0.3 * (seed % 2))
    evidence = random_evidence(net, seed, share=0.3)
    joint = {tuple(case.values()): p for case, p in enumerate_joint(net, evidence) if p > 0}
    total, found = sum(joint.values()), net.explanations(evidence, n)
    assert [e.probability * total for e in found] == pytest.approx(sorted(joint.values(), reverse=True)[:n])
    cases = [tuple(e.states.get(v) or observed(net, evidence, v) for v in net.variables) for e in found]
    assert len(set(cases)) == len(cases)
    assert [joint[case] / total for case in cases] == pytest.approx([e.probability for e in found])


def observed(net, evidence, variable):
    return evidence[variable] if len(net.states[variable]) > 1 else net.states[variable][0]


def test_the_most_probable_explanation_leaves_out_what_was_observed(lawn):
    best = lawn.most_probable({"Lawn": "wet"})
    assert (best.states, best.probability) == ({"Rain": "yes"}, pytest.approx(9 / 13))
    with pytest.raises(TextBayesError, match="number of explanations"):
        lawn.explanations({}, 0)
