"""Distilling: the method's own model of the words learns the answers that the encoder helped to give on the pool."""

from dataclasses import replace

import numpy as np

from textbayes.corpus.targets import Classes
from textbayes.learners.dense.transduction import score_spread
from textbayes.learners.em.guarded import balanced
from textbayes.messages import progress
from textbayes.training.combine import consult, view_scores
from textbayes.training.meaning.dense_problem import DenseProblem
from textbayes.training.plan import Fit

_PRIOR_WEIGHT = 0.85


def distilled(problem: DenseProblem, answers: dict[int | None, np.ndarray], sizes: np.ndarray) -> Fit:
    """A fit of the words alone, from a teacher's `answers` for the problem's rows, on the scale of EM's.

    The answers under None are those of the teacher with all the labels. Those of the teachers that lacked a fold train
    pupils that never see the fold's documents, and so give the held-out scores.
    """
    progress("Teaching the words what the encoder knows")
    final = _pupil(problem, answers[None], None, sizes)
    scores = []
    for fold in problem.folds:
        pupil = _pupil(problem, answers[fold], fold, sizes)
        scores.append(view_scores(pupil.views, problem.corpus, problem.rows[problem.tested_in(fold)]) + pupil.bias)
    return replace(final, held_out=problem.held_out(scores))


def _pupil(problem: DenseProblem, answers: np.ndarray, fold: int | None, sizes: np.ndarray) -> Fit:
    corpus, plan = problem.corpus, problem.plan
    labels = corpus.holdout.labels.copy()
    labels[problem.rows] = np.where(labels[problem.rows] >= 0, labels[problem.rows], answers)
    if fold is not None:
        hidden = corpus.holdout.families[problem.rows[problem.hidden_in == fold]]
        labels[np.isin(corpus.holdout.families, hidden)] = -1
    taught = corpus.with_target(Classes(corpus.classes, labels))
    pupil = consult(plan.method.experts, taught, replace(plan, options=replace(plan.options, class_prior=None)))
    assert pupil.scores is not None

    # The pupil's own held-out scores say how it will answer new documents.
    pool = view_scores(pupil.views, corpus, corpus.holdout.pool)
    _, in_pool, in_held_out = np.intersect1d(corpus.holdout.pool, taught.holdout.rows, return_indices=True)
    pool[in_pool] = pupil.scores[in_held_out]
    gain = plan.em_settings.supervised_sharpness / score_spread(pupil.scores)
    views = tuple(view._replace(weight=gain * view.weight) for view in pupil.views)
    bias = balanced(gain * pupil.scores, sizes)[0]
    return Fit("distilled", views, None, _PRIOR_WEIGHT, bias, gain * pool)
