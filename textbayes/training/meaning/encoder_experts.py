"""The experts that learn an encoder's vectors from the labels alone, and their blend with the model of the words."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from textbayes.compiled import in_threads
from textbayes.corpus.corpus import Corpus
from textbayes.corpus.targets import Classes
from textbayes.errors import TextBayesError
from textbayes.learners.dense.linear_heads import LinearHead, logistic_head
from textbayes.messages import progress
from textbayes.training.combine import Combination, consult
from textbayes.training.em_runs import MOST_RESPONSIBILITIES
from textbayes.training.meaning.dense_problem import DenseProblem, meaning_view, without_lone_documents
from textbayes.training.plan import Fit, Plan

_FOLDS = 4
_PENALTY = 0.05
_STEPS = 30


def blend_with_meaning(words: Combination, corpus: Corpus[Classes], plan: Plan) -> Combination:
    """Blend the model of the `words` with the encoder's experts, by their held-out scores."""
    holdout = corpus.holdout
    if len(holdout.learned) * holdout.n_classes > 2 * MOST_RESPONSIBILITIES:
        raise TextBayesError(
            f"With an encoder, the limit on labelled documents times classes is {2 * MOST_RESPONSIBILITIES:,}. "
            "Use fewer of either, or no encoder."
        )
    progress("Learning from the encoder's vectors")
    word_scores = np.zeros((len(holdout.rows), holdout.n_classes)) if words.scores is None else words.scores
    problem = DenseProblem(corpus, plan, holdout.learned, _hidden_in(corpus), word_scores)

    def logistic(targets: np.ndarray) -> LinearHead:
        return problem.lifted(logistic_head(problem.points, targets, _PENALTY, _STEPS))

    fits = [
        Fit("words", words.views, words.scores, prior_weight=0.5 * words.calibration.scale, pool=words.pool_scores),
        _cross_fitted("meaning", logistic, problem, prior_weight=0.5),
        _cross_fitted("likeness", problem.likeness, problem, prior_weight=1.0),
    ]
    if problem.attention:
        fits.append(Fit("attention", (problem.attention[None],), problem.held_out_attention, prior_weight=0.2))
    blended = consult([lambda *_: fits], corpus, plan)
    report = {"shares": problem.report, "trust": blended.chosen["blend"]}
    return replace(blended, chosen=words.chosen | {"encoder": report}, document_weights=words.document_weights)


def _hidden_in(corpus: Corpus[Classes]) -> np.ndarray:
    """A fold for each learned row, or -1 for one of a class that can't spare it."""
    holdout = corpus.holdout
    is_tested = np.isin(holdout.labels[holdout.learned], holdout.truth)
    count = int(np.clip(np.median(holdout.class_texts), 2, _FOLDS))
    return np.where(is_tested, holdout.folds(count)[holdout.learned], -1)


def _cross_fitted(
    name: str, learn: Callable[[np.ndarray], LinearHead], problem: DenseProblem, prior_weight: float
) -> Fit:
    """The head that is learned from all the labels, with held-out scores from those that lack one fold each."""
    head = learn(without_lone_documents(problem.targets()))

    def scores(fold: int) -> np.ndarray:
        return learn(problem.targets(fold)).scores(problem.vectors[problem.tested_in(fold)])

    return Fit(name, (meaning_view(head),), problem.held_out(in_threads(scores, problem.folds)), prior_weight)
