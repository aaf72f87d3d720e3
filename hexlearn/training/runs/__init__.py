"""Whole runs of ``train`` and ``tune``: from files to a folder, with checkpoints."""
