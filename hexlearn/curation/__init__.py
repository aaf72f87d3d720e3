"""Missing implications and exclusions, from a model to a curator's list.

Each file here answers one of a curator's questions. ``missing.infer_relations`` lists the steps
of the main one, and ``ranking.scoring.rank_missing`` those of ranking.
"""
