"""Expectation maximisation over unlabelled documents."""
