"""From rows to the matrix that a network reads.

``inputs`` is the way in. It scales feature columns (``scaling``), and hands texts or sequences to
the vectoriser that ``registry`` finds for ``--encoder``. All follow the protocol in ``vectoriser``.
``embedder`` gives a pretrained model's vectors, and ``terms`` reads an ontology's own text.
"""
