import math

import numpy as np
import pytest

from tests.network.oracles import gap, random_evidence, random_network, witnesses


def test_samples_follow_the_tables(asia):
    cases = asia.sample(50_000, seed=1)
    assert np.array_equal(cases["either"] == "yes", (cases["tub"] == "yes") | (cases["lung"] == "yes"))
    for variable, states in asia.marginals().items():
        assert np.mean(cases[variable] == "yes") == pytest.approx(states["yes"], abs=0.008)
    assert np.array_equal(asia.sample(50_000, seed=1)["dysp"], cases["dysp"])
    assert not np.array_equal(asia.sample(50_000, seed=2)["dysp"], cases["dysp"])


@pytest.mark.parametrize("seed", range(8))
def test_likelihood_weighting_nears_the_exact_answer(seed):
    net = random_network(seed, zeros=0.3)
    evidence = random_evidence(net, seed)
    estimate = net.likelihood_weighting(evidence, samples=40_000)
    assert gap(estimate.marginals, net.marginals(evidence)) < 2 / math.sqrt(estimate.effective_samples)
    assert estimate.log_evidence == pytest.approx(net.log_probability(evidence), abs=0.05)


def test_weights_do_not_underflow():
    evidence = {f"w{i}": "heads" if i < 400 else "tails" for i in range(801)}
    estimate = witnesses(801).likelihood_weighting(evidence, "coin", samples=6000)
    assert estimate.marginals["coin"]["tails"] == pytest.approx(0.99, abs=0.002)


def test_few_effective_samples_get_a_note(asia, caplog):
    asia.likelihood_weighting({"either": "yes"}, samples=500)
    assert "worth only" in caplog.text
