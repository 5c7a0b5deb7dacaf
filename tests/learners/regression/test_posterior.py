import numpy as np
import pytest
from scipy import sparse

from textbayes.learners.regression.marginal_likelihood import Variances
from textbayes.learners.regression.observations import Observations
from textbayes.learners.regression.posterior import best_solver, form_of, infer


@pytest.mark.parametrize(
    ("shape", "solver"),
    [((10**5, 50), "primal"), ((50, 10**5), "dual"), ((6000, 6000), "iterative"), ((10**6, 4000), "iterative")],
)
def test_the_form_follows_the_shape(shape, solver):
    assert (
        best_solver(Observations(sparse.csr_array(shape), np.zeros(shape[0]), np.ones(shape[0])), Variances()) == solver
    )


@pytest.mark.parametrize("penalty", [1e-9, 1.0])
def test_conjugate_gradients_reach_the_exact_mean_under_a_weak_prior(penalty):
    rng = np.random.default_rng(0)
    X = sparse.csr_array(sparse.random_array((80, 400), density=0.1, rng=rng) * rng.lognormal(0, 1, 400))
    seen, known = Observations(X, rng.normal(size=80), np.ones(80)), Variances(noise=1, penalty=penalty)
    exact, found = (infer(form_of(solver, seen, known), seen, known).mean for solver in ("dual", "iterative"))
    assert np.linalg.norm(found - exact) < 1e-4 * np.linalg.norm(exact)
