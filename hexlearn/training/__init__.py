"""From a graph and data to a model. ``pipeline.py`` lists the steps."""
