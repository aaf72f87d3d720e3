"""HEX graphs: labels, the implications and exclusions between them, and their logic."""
