"""Fitted models: their answers, their explanations and their file."""
