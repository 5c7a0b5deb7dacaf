"""Bayesian text classification. Names load on first use, so importing the package costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textbayes.errors import TextBayesError as TextBayesError

if TYPE_CHECKING:
    from textbayes.analysis.suggest import suggest as suggest
    from textbayes.clustering.clusters import cluster as cluster
    from textbayes.estimators.boosting import BoostedNaiveBayes as BoostedNaiveBayes
    from textbayes.estimators.latent_space import LatentSpace as LatentSpace
    from textbayes.estimators.linear_regression import BayesianLinearRegression as BayesianLinearRegression
    from textbayes.estimators.loading import load as load
    from textbayes.estimators.naive_bayes import NaiveBayes as NaiveBayes
    from textbayes.estimators.nltk_classifier import NLTKClassifier as NLTKClassifier
    from textbayes.estimators.tan import TANClassifier as TANClassifier
    from textbayes.estimators.text_classifier import TextClassifier as TextClassifier
    from textbayes.estimators.text_regressor import TextRegressor as TextRegressor
    from textbayes.estimators.vectorizer import TextVectorizer as TextVectorizer
    from textbayes.network import BayesianNetwork as BayesianNetwork
    from textbayes.priors import Beta as Beta
    from textbayes.priors import Dirichlet as Dirichlet
    from textbayes.reports.audit import audit as audit
    from textbayes.reports.evaluation import cross_validate as cross_validate
    from textbayes.reports.evaluation import evaluate as evaluate
    from textbayes.reports.inspection import inspect as inspect

__version__ = "0.1.0"

_HOMES = {
    "BayesianLinearRegression": "estimators.linear_regression",
    "BayesianNetwork": "network",
    "BoostedNaiveBayes": "estimators.boosting",
    "TANClassifier": "estimators.tan",
    "Beta": "priors",
    "Dirichlet": "priors",
    "LatentSpace": "estimators.latent_space",
    "NLTKClassifier": "estimators.nltk_classifier",
    "NaiveBayes": "estimators.naive_bayes",
    "TextBayesError": "errors",
    "TextClassifier": "estimators.text_classifier",
    "TextRegressor": "estimators.text_regressor",
    "TextVectorizer": "estimators.vectorizer",
    "audit": "reports.audit",
    "cluster": "clustering.clusters",
    "cross_validate": "reports.evaluation",
    "evaluate": "reports.evaluation",
    "inspect": "reports.inspection",
    "load": "estimators.loading",
    "suggest": "analysis.suggest",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textbayes' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"textbayes.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
