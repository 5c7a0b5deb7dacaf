"""Discrete Bayesian networks: tables, files, inference and learning."""

from textbayes.network.bayesian_network import BayesianNetwork

__all__ = ["BayesianNetwork"]
