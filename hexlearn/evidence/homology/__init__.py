"""Homology as evidence: find the training proteins that are like a protein, and let them vote.

``database`` finds the ``hits``: by the built-in ``search``, by ``diamond``, or in the user's own
table. ``transfer`` combines their labels with the network's scores, by a fitted ``rule``.
"""
