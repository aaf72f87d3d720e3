"""Missing implications and exclusions, from a model to a curator's list.

``inference.infer_relations`` lists the steps, and ``scoring.score_candidates`` those of ranking.
"""
