"""An encoder and a pool: the vectors and the words together label the pool, and pupils learn from those labels.

The teacher needs every document of the pool to answer, and a model file may hold none. The pupils are linear, so they
can be saved. Each fold of the labels gets a teacher and pupils of its own, and so the held-out scores are honest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import in_threads
from textbayes.corpus.features import MEANING, WORDS
from textbayes.learners.dense.linear_heads import LinearHead
from textbayes.learners.dense.transduction import propagated, score_spread, standardised, steadied_sizes, transduced
from textbayes.learners.em.guarded import balanced, responsibilities_of
from textbayes.learners.em.mixture import Pool, centred
from textbayes.learners.em.settings import Smoothing
from textbayes.learners.views import DenseView
from textbayes.messages import progress
from textbayes.training.combine import Combination, self_check_fits, view_scores
from textbayes.training.em_runs import EMProblem, Search
from textbayes.training.meaning.dense_problem import (
    USUAL_WORD_SHARE,
    DenseProblem,
    Space,
    meaning_view,
    without_lone_documents,
)
from textbayes.training.meaning.distillation import distilled
from textbayes.training.plan import BlockView, Fit, Plan

MOST_TAUGHT = 25_000
"""The unlabelled documents are used up to this many documents in all, since the graph's cost grows with the square."""
_PROPAGATION_SHARE = 0.35
"""The part of the readings' share that goes to label propagation."""
_PENALTY, _STEPS = 0.2, 15
_SMOOTHING = Smoothing(0.2, 0.1)
_LEAST_PROBABILITY = 1e-4
_PRIOR_MIX = {"word pupil": 0.2, "meaning pupil": 0.45, "likeness": 0.2, "attention": 0.1}
_PLAIN_WORDS, _SCARCE_LABELS = 3.0, 10.0
_POOL_PARTS = 3


class Pupil(NamedTuple):
    """A model that one lesson made. Its `scores` for the rows of the lesson hold the `bias`."""

    view: BlockView
    bias: np.ndarray
    scores: np.ndarray
    pool: np.ndarray | None = None
    """As for a `Fit`."""


def learn_with_meaning(
    words: Combination, fits: Sequence[Fit], em: EMProblem, search: Search, plan: Plan
) -> Combination:
    """Mix the model of the `words`, which is a mix of these `fits`, with the pupils, as the held-out labels advise."""
    assert words.scores is not None and words.class_sizes is not None
    progress("Learning from the encoder's vectors")
    corpus = em.corpus
    n_labels = len(corpus.holdout.learned)
    count = max(min(len(search.hidden_in), MOST_TAUGHT), n_labels)
    word_share = _word_share(search, n_labels)
    problem = DenseProblem(corpus, plan, em.rows[:count], search.hidden_in[:count], words.scores, word_share)
    bias = words.weights @ np.array([fit.bias for fit in fits])
    of_words = Fit("words", words.views, words.scores, word_share / 2, bias, words.pool_scores)
    teacher = Teacher(problem, em, search, of_words, steadied_sizes(words.class_sizes))

    lessons = problem.for_each_fold(teacher.lesson)
    taught = [of_words]
    for name, pupil in lessons[None].items():
        scores = [lessons[fold][name].scores[problem.tested_in(fold)] for fold in problem.folds]
        taught.append(Fit(name, (pupil.view,), problem.held_out(scores), _PRIOR_MIX[name], pupil.bias, pupil.pool))
    combined = self_check_fits(taught, corpus, plan, teacher.sizes)
    report: dict[str, Any] = {"shares": problem.report, "trust": combined.chosen["trust"]}

    if plan.options.distil:
        answers = {fold: teacher.answers(fold, lesson, combined.weights) for fold, lesson in lessons.items()}
        combined = self_check_fits([of_words, distilled(problem, answers, teacher.sizes)], corpus, plan, teacher.sizes)
        report["distilled"] = combined.chosen["trust"]["distilled"]
    return replace(combined, chosen=words.chosen | {"encoder": report}, swap_chances=words.swap_chances)


@dataclass(frozen=True, eq=False)
class Teacher:
    """Labels the first documents of EM's pool, which are the rows of `problem`, with classes of these `sizes`."""

    problem: DenseProblem
    em: EMProblem
    search: Search
    words: Fit
    sizes: np.ndarray

    def lesson(self, fold: int | None) -> dict[str, Pupil]:
        """The pupils of a teacher that lacks the labels of one `fold`, or of one that has them all."""
        space, labels = self.problem.space(fold), self.problem.targets(fold)
        attention = {"attention": self._attention_pupil(fold)} if self.problem.attention else {}
        responsibilities = self._responsibilities(space, labels, attention.get("attention"), fold)
        if fold is not None:
            # New documents won't have been learned from, and so neither are those that stand for them.
            responsibilities[self.problem.hidden_in == fold] = 0
        return {
            "word pupil": self._word_pupil(responsibilities, is_final=fold is None),
            "meaning pupil": self._meaning_pupil(space, responsibilities, is_final=fold is None),
            "likeness": self._head_pupil(space.likeness(without_lone_documents(labels) if fold is None else labels))[0],
            **attention,
        }

    def answers(self, fold: int | None, lesson: dict[str, Pupil], mix: np.ndarray) -> np.ndarray:
        """The class that the `mix` of the words and a lesson's pupils gives to each row."""
        scores = [self._word_logits(fold), *(pupil.scores for pupil in lesson.values())]
        return np.tensordot(mix.astype(np.float32), scores, 1).argmax(axis=1)

    def _responsibilities(
        self, space: Space, labels: np.ndarray, attention: Pupil | None, fold: int | None
    ) -> np.ndarray:
        """The teacher's answers. It starts from every kind of evidence, each by its share."""
        known, shares = self.em.settings.label_weight * labels, space.shares
        if len(labels) == len(self.problem.corpus.holdout.learned):
            return known
        probabilities = responsibilities_of(self._word_logits(fold))
        start = shares.words * standardised(np.log(probabilities + _LEAST_PROBABILITY))
        start += space.likeness(labels).scores(self.problem.vectors)
        if attention is not None:
            start += shares.attention * standardised(attention.scores)
        if labels.any():
            start += _PROPAGATION_SHARE * shares.readings.sum() * standardised(propagated(space.graph, labels))
        return transduced(space.points, space.graph, known, start, self.sizes)

    def _word_logits(self, fold: int | None) -> np.ndarray:
        """What the words alone say of the rows: the finished model, or the runs of EM that lacked the `fold`."""
        if fold is None:
            scores = view_scores(self.words.views, self.problem.corpus, self.problem.rows) + self.words.bias
            return scores.astype(np.float32)
        return np.log(self.search.responsibilities[:, fold, : len(self.problem.rows)]).mean(axis=0)

    def _head_pupil(self, head: LinearHead) -> tuple[Pupil, float]:
        """The pupil, and the factor that its head was scaled by."""
        scores = head.scores(self.problem.vectors)
        gain, bias = self._on_the_scale_of_em(scores)
        return Pupil(meaning_view(head.scaled(gain)), bias, gain * scores + bias), gain

    def _meaning_pupil(self, space: Space, responsibilities: np.ndarray, is_final: bool) -> Pupil:
        """Logistic regression. Each part of the holdout's pool is scored by a head that didn't learn from it."""
        if not is_final:
            return self._head_pupil(space.logistic(responsibilities, _PENALTY, _STEPS))[0]
        pupil, gain = self._head_pupil(space.logistic(without_lone_documents(responsibilities), _PENALTY, _STEPS))
        corpus = self.problem.corpus

        def scores(part: np.ndarray) -> np.ndarray:
            is_kept = ~np.isin(self.problem.rows, part)
            head = space.logistic(responsibilities * is_kept[:, None], _PENALTY, _STEPS)
            return gain * head.scores(corpus.dense[MEANING][part])

        return pupil._replace(pool=np.concatenate(in_threads(scores, np.array_split(corpus.holdout.pool, _POOL_PARTS))))

    def _attention_pupil(self, fold: int | None) -> Pupil:
        view = self.problem.attention[fold]
        scores = view_scores([view], self.problem.corpus, self.problem.rows).astype(np.float32)
        gain, bias = self._on_the_scale_of_em(scores)
        return Pupil(view._replace(weight=gain), bias, gain * scores + bias)

    def _word_pupil(self, responsibilities: np.ndarray, is_final: bool) -> Pupil:
        """Naive Bayes on the wording. Each row is scored without what it put in itself."""
        features, count = self.em.features, len(responsibilities)
        wording = features.wording if is_final else self._wording
        responsibilities = np.pad(responsibilities, ((0, len(wording) - count), (0, 0)))
        topics = wording.topics(responsibilities, _SMOOTHING)
        scores = centred(wording.left_out(topics, responsibilities))
        gain, bias = self._on_the_scale_of_em(scores[:count])
        view = DenseView(features.scales.weighting, gain * topics.weights(len(self.sizes)))
        pool = gain * scores[self.em.pooled] if is_final else None
        return Pupil(BlockView(view, features.columns, WORDS), bias, gain * scores[:count] + bias, pool)

    def _on_the_scale_of_em(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The factor that gives scores the spread of EM's, and the bias that then gives the classes their sizes."""
        gain = self.em.settings.supervised_sharpness / score_spread(scores)
        return gain, balanced(gain * scores, self.sizes)[0]

    @cached_property
    def _wording(self) -> Pool:
        return self.em.features.wording.head(len(self.problem.rows))


def _word_share(search: Search, n_labels: int) -> float:
    """The share that the words are expected to have.

    It is larger where the runs of EM on the words agree, and most of all if the vectors have few labels to go by.
    """
    if not n_labels:
        return USUAL_WORD_SHARE
    agreement = _agreement(search)
    return USUAL_WORD_SHARE + _PLAIN_WORDS * agreement**8 + _SCARCE_LABELS * agreement**2 / n_labels


def _agreement(search: Search) -> float:
    """How far the runs of EM on the words agree with each other beyond chance: the mean of Cohen's kappa.

    They agree where the classes are plain from the words, and that can be seen even with no label to spare.
    """
    n_classes = search.responsibilities.shape[-1]
    answers = np.concatenate(search.responsibilities).argmax(axis=2)
    kappas = []
    for one, other in combinations(answers, 2):
        chance = np.bincount(one, minlength=n_classes) @ np.bincount(other, minlength=n_classes) / len(one) ** 2
        kappas.append((np.mean(one == other) - chance) / max(1 - chance, 1e-9))
    return max(float(np.mean(kappas)), 0.0)
