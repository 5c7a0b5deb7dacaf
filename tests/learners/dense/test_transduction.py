import numpy as np
import pytest
from sklearn.datasets import make_circles

from textbayes.learners.dense.linear_heads import ridge_head
from textbayes.learners.dense.neighbours import neighbour_graph
from textbayes.learners.dense.transduction import Sizes, propagated, size_limits, steadied_sizes, transduced


def first_of_each_class(labels):
    known = np.zeros((len(labels), labels.max() + 1), np.float32)
    classes, rows = np.unique(labels, return_index=True)
    known[rows, classes] = 1
    return known


def test_one_label_a_class_spreads_round_rings_that_no_line_divides():
    flat, labels = make_circles(200, noise=0.02, factor=0.4, random_state=0)
    points = np.column_stack([flat, np.ones(200)]).astype(np.float32)
    scores = propagated(neighbour_graph(points, 10), first_of_each_class(labels))
    assert np.mean(scores.argmax(axis=1) == labels) > 0.95


def test_the_pool_finds_classes_that_one_label_each_only_hints_at():
    random, labels = np.random.default_rng(0), np.arange(400) % 4
    points = (0.55 * random.normal(size=(4, 40))[labels] + random.normal(size=(400, 40))).astype(np.float32)
    known = first_of_each_class(labels)
    start = ridge_head(points, known, 3).scores(points)
    found, sizes = transduced(
        points, neighbour_graph(points, 10), known, start, Sizes(np.full(4, 100.0), np.full(4, np.inf)), firmness=0.75
    )
    assert np.mean(start.argmax(axis=1) == labels) < 0.7
    assert np.mean(found.argmax(axis=1) == labels) > 0.9
    assert sizes == pytest.approx([100] * 4, rel=0.1)
    assert (found[:4] == known[:4]).all()


def test_sizes_that_differ_by_noise_are_evened_and_others_stay():
    assert steadied_sizes(np.array([92.0, 100, 108])) == pytest.approx([100, 100, 100], abs=1)
    assert steadied_sizes(np.array([980.0, 20])) == pytest.approx([980, 20], abs=3)


def test_a_rare_class_is_limited_to_about_its_size_and_a_common_one_is_not():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [40, 1500])
    points = (3 * np.eye(20)[labels] + random.normal(size=(1540, 20)) / 2).astype(np.float32)
    is_labelled = np.zeros((1540, 2), bool)
    is_labelled[:12, 0] = is_labelled[-12:, 1] = True
    rare, common = size_limits(neighbour_graph(points, 10), is_labelled)
    assert 35 < rare < 80
    assert common > 1500
