"""From rows to matrices: a file for each encoder of columns, texts, sequences or terms."""
