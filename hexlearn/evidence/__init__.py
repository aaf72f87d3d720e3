"""What adjusts a network's scores: ``homology``, and ``unseen`` labels.

Each is a class that follows the protocol in ``source``, with an entry in ``registry``.
"""
