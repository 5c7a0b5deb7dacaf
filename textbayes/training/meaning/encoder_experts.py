"""The experts that learn an encoder's vectors from the labels alone, and their blend with the model of the words."""

from dataclasses import replace
from functools import partial

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.corpus.targets import Classes
from textbayes.learners.dense.linear_heads import LinearHead
from textbayes.messages import progress
from textbayes.training.combine import Combination, consult
from textbayes.training.meaning.dense_problem import DenseProblem, meaning_view, without_lone_documents
from textbayes.training.plan import Fit, Plan

_FOLDS = 4
_PENALTY = 0.05
_STEPS = 30
_PRIOR_WEIGHTS = {"words": 0.5, "meaning": 0.5, "likeness": 1.0, "attention": 0.2}


def blend_with_meaning(words: Combination, corpus: Corpus[Classes], plan: Plan) -> Combination:
    """Blend the model of the `words` with the encoder's experts, by their held-out scores."""
    holdout = corpus.holdout
    progress("Learning from the encoder's vectors")
    word_scores = np.zeros((len(holdout.rows), holdout.n_classes)) if words.scores is None else words.scores
    problem = DenseProblem(corpus, plan, holdout.learned, _hidden_in(corpus), word_scores)

    heads = problem.for_each_fold(partial(_heads, problem))

    word_weight = _PRIOR_WEIGHTS["words"] * words.calibration.scale
    fits = [Fit("words", words.views, words.scores, word_weight, pool=words.pool_scores)]
    for name, head in heads[None].items():
        scores = [heads[fold][name].scores(problem.vectors[problem.tested_in(fold)]) for fold in problem.folds]
        fits.append(Fit(name, (meaning_view(head),), problem.held_out(scores), _PRIOR_WEIGHTS[name]))
    if problem.attention:
        fits.append(
            Fit("attention", (problem.attention[None],), problem.held_out_attention, _PRIOR_WEIGHTS["attention"])
        )
    blended = consult([lambda *_: fits], corpus, plan)
    report = {"shares": problem.report, "trust": blended.chosen["blend"]}
    return replace(blended, chosen=words.chosen | {"meaning": report}, document_weights=words.document_weights)


def _hidden_in(corpus: Corpus[Classes]) -> np.ndarray:
    """A fold for each learned row, or -1 for one of a class that can't spare it."""
    holdout = corpus.holdout
    is_tested = np.isin(holdout.labels[holdout.learned], holdout.truth)
    count = int(np.clip(np.median(holdout.class_texts), 2, _FOLDS))
    return np.where(is_tested, holdout.folds(count)[holdout.learned], -1)


def _heads(problem: DenseProblem, fold: int | None) -> dict[str, LinearHead]:
    """The heads that lack the labels of one `fold`, or those to be saved."""
    space, targets = problem.space(fold), problem.targets(fold)
    if fold is None:
        targets = without_lone_documents(targets)
    return {"meaning": space.logistic(targets, _PENALTY, _STEPS), "likeness": space.likeness(targets)}
