"""From rows to the matrix that a network reads.

``inputs`` is the way in. It scales feature columns (``scaling``), and hands texts or sequences to
a vectoriser: ``ngrams``, ``kmers``, ``textcnn`` or ``pretrained``, as ``--encoder`` says. They
share the protocol in ``vectoriser``. ``terms`` reads an ontology's own text.
"""
