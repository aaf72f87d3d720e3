"""A curator's sheets and decisions, and which rows are safe to accept together."""
