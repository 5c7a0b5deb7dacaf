"""Documents to named groups."""
