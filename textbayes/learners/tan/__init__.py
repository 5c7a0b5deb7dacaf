"""Tree-augmented naive Bayes."""
