"""The constraints that a run sees, those that it hides, and the pass that enforces them."""
