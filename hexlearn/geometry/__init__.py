"""Half-spaces of hyperbolic space and their enclosing balls, as pure functions."""
