from itertools import islice

import numpy as np
import pytest

from textbayes.learners.conjugate_gradients import conjugate_gradients


@pytest.mark.parametrize("preconditioned", [False, True])
def test_it_reaches_the_direct_solution_and_stays_there(preconditioned):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(20, 6))
    M, B = A.T @ A + np.eye(6), np.c_[rng.normal(size=(6, 2)), np.zeros(6)]
    steps = conjugate_gradients(M.__matmul__, B, 1 / M.diagonal()[:, None] if preconditioned else None)
    for further_steps in 6, 200:
        solution, residual = next(islice(steps, further_steps, None))
        assert solution == pytest.approx(np.linalg.solve(M, B), abs=1e-9)
        assert residual == pytest.approx(B - M @ solution, abs=1e-9)
