"""`load`."""

import os
from typing import Any

from textbayes.estimators.text_classifier import TextClassifier
from textbayes.estimators.text_regressor import TextRegressor
from textbayes.models import model_file
from textbayes.models.options import Options
from textbayes.models.regressor import Regressor


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved model as the estimator that made it, ready to predict."""
    model = model_file.load(path)
    if isinstance(model, Regressor):
        estimator = TextRegressor(**model.training.options)
    else:
        estimator = TextClassifier(**vars(Options.restored(model.summary["options"])))
    estimator.model_ = model
    return estimator
