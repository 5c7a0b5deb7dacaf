import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph

from textbayes.learners.dense import neighbours
from textbayes.learners.dense.neighbours import diffused, neighbour_graph

POINTS = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)


def test_the_graph_joins_scikit_learns_nearest_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_COSINES", 400)  # Several blocks of rows.
    distances = kneighbors_graph(POINTS, 5, mode="distance", metric="cosine").toarray()
    edges = np.where(distances > 0, (1 - distances) ** 3, 0)
    edges /= edges.sum(axis=1, keepdims=True)
    edges += edges.T
    assert neighbour_graph(POINTS, 5).toarray() == pytest.approx(edges / edges.sum(axis=1, keepdims=True), abs=1e-5)


def test_fewer_points_than_neighbours_and_blank_ones_still_make_a_walk():
    graph = neighbour_graph(np.array([[1, 0], [-1, 0], [0, 0]], np.float32), 10).toarray()
    assert graph == pytest.approx((1 - np.eye(3)) / 2)


def test_diffusion_approaches_the_solution_of_its_linear_system():
    graph, values = neighbour_graph(POINTS, 5), POINTS[:, :2].copy()
    expected = np.linalg.solve(np.eye(50) - 0.8 * graph.toarray(), 0.2 * values)
    assert diffused(graph, values, 0.8, 80) == pytest.approx(expected, abs=1e-5)
