"""A fitted model's encoder, which its file names but doesn't hold."""

from dataclasses import replace
from typing import Any, TypeVar

from textbayes.corpus.features import MEANING
from textbayes.errors import TextBayesError
from textbayes.models.classifier import Classifier
from textbayes.models.regressor import Regressor

Model = TypeVar("Model", bound=Classifier | Regressor)


def with_encoder(model: Model, given: Any = None) -> Model:
    """The model with its encoder ready to run. One that is `given` must be the same, and takes its place."""
    featurizer: Any = model.featurizers.get(MEANING)
    if featurizer is None:
        if given is not None:
            raise TextBayesError("This model has no encoder, so it needs none. Leave it out, or train again with it.")
        return model
    if given is not None:
        from textbayes.encoders.opening import in_place_of

        featurizer = replace(featurizer, encoder=in_place_of(featurizer.encoder, given))
        model = _with_featurizer(model, featurizer)
    featurizer.encoder.prepare()
    return model


def for_training_texts(model: Model) -> Model:
    """The model, reading vectors through the cache. It is for documents that are trained on too, as in folds."""
    if MEANING not in model.featurizers:
        return model
    from textbayes.corpus.meaning import CachedMeaning

    return _with_featurizer(model, CachedMeaning(**vars(model.featurizers[MEANING])))


def _with_featurizer(model: Model, featurizer: Any) -> Model:
    return replace(model, featurizers={**model.featurizers, MEANING: featurizer})  # type: ignore[return-value]
