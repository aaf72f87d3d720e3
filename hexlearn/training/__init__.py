"""From a graph and data to a model. Runs call stages, and stages call learners."""
