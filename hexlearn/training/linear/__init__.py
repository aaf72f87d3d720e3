"""The linear solver, which trains the default model of text. ``fitting`` is the way in.

Several convex ``experts`` learn from the rows and the labels' text, and ``blend`` weighs them by
their scores on held-out rows. Their weighted sum is linear too: a half-space for each label.
"""
