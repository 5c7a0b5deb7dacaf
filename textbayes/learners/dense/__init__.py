"""Learners for dense vectors, such as those of a pretrained encoder."""
