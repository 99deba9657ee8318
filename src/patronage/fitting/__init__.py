"""One deterministic maximum-likelihood fitter for every model."""
