"""Documents, their features, and the corpus that training learns from: in memory, streamed or on Dask."""
