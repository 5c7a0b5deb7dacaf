import numpy as np
import pytest

from tests.network.oracles import gap, grid, random_evidence, random_network, witnesses
from textbayes import BayesianNetwork, TextBayesError
from textbayes.network import gibbs_blocks as blocks
from textbayes.network.gibbs import split_r_hat


@pytest.mark.parametrize("evidence", [{}, {"xray": "yes", "dysp": "yes"}, {"either": "yes"}, {"xray": [5, 1]}])
def test_the_deterministic_table_of_asia_does_not_trap_the_chains(asia, evidence):
    estimate = asia.gibbs(evidence)
    assert gap(estimate.marginals, asia.marginals(evidence)) < 0.012
    assert estimate.r_hat < 1.01


@pytest.mark.parametrize("seed", range(20))
def test_estimates_near_the_exact_answer(seed):
    net = random_network(seed, count=9, zeros=(0, 0.15, 0.9)[seed % 3])
    evidence = random_evidence(net, seed)
    assert gap(net.gibbs(evidence).marginals, net.marginals(evidence)) < 0.02


def parity():
    """c = a xor b, so once c is seen neither can change alone. All three pairs of a, b and d have such a child."""
    xor = [[1, 0], [0, 1], [0, 1], [1, 0]]
    parents = {"ab": ["a", "b"], "bd": ["b", "d"], "ad": ["a", "d"]}
    tables = {"a": [0.3, 0.7], "b": [0.6, 0.4], "d": [0.5, 0.5]} | dict.fromkeys(parents, xor)
    return BayesianNetwork(dict.fromkeys(tables, (0, 1)), parents, tables), {"ab": 1, "bd": 1, "ad": 0}


def test_an_observed_parity_does_not_trap_the_chains():
    net, evidence = parity()
    assert gap(net.gibbs(evidence).marginals, net.marginals(evidence)) < 0.012


def test_trapped_chains_are_reported(monkeypatch, caplog):
    for limit in ("_TIGHT_CELLS", "_ZERO_CELLS", "_ISOLATED_CELLS"):
        monkeypatch.setattr(blocks, limit, 2)
    net, evidence = parity()
    assert net.gibbs(evidence, chains=16).r_hat > 2
    assert "link too many variables" in caplog.text
    assert "chains disagree" in caplog.text


def test_blocks_that_had_to_be_split_still_give_the_right_answer(monkeypatch):
    monkeypatch.setattr(blocks, "_TIGHT", 1)
    monkeypatch.setattr(blocks, "_TIGHT_CELLS", 8)
    monkeypatch.setattr(blocks, "_ISOLATED_CELLS", 8)
    net, evidence = grid(6), {"5_5": "a", "2_5": "b"}
    assert gap(net.gibbs(evidence, samples=8000).marginals, net.marginals(evidence)) < 0.025


def test_a_network_too_large_for_exact_inference_is_sampled():
    net, evidence = grid(26), {"25_25": "a"}
    estimate = net.gibbs(evidence, ["24_25", "3_3"], samples=2000)
    assert gap(estimate.marginals, net.likelihood_weighting(evidence, ["24_25", "3_3"], samples=8000).marginals) < 0.03


def test_much_evidence_does_not_underflow():
    evidence = {f"w{i}": "heads" if i < 400 else "tails" for i in range(801)}
    assert witnesses(801).gibbs(evidence, "coin", samples=40).marginals["coin"]["tails"] == pytest.approx(0.99)


def test_nothing_is_left_to_draw_when_all_is_observed(lawn):
    assert lawn.gibbs({"Rain": "no", "Lawn": "wet"}).marginals["Rain"] == {"yes": 0, "no": 1}


def test_a_seed_fixes_the_result(asia):
    first, again, other = (asia.gibbs({"dysp": "yes"}, samples=400, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(TextBayesError, match="number of chains"):
        asia.gibbs(chains=0)


def test_r_hat_follows_the_textbook_formula():
    draws = np.random.default_rng(0).random((4, 1000)) < [[0.2], [0.3], [0.5], [0.3]]
    within, between = draws.var(axis=1, ddof=1).mean(), draws.mean(axis=1).var(ddof=1)
    expected = np.sqrt((0.999 * within + between) / within)
    assert split_r_hat(draws.mean(axis=1, keepdims=True), 1000) == pytest.approx([expected], abs=1e-4)
