"""From a request to a term: its likeness to the terms that exist, its parents, and its stanza."""
