"""One page about a model, and the figures on it."""
