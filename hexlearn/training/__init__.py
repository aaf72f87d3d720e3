"""From a graph and data to a model. ``run.py`` lists the steps."""
