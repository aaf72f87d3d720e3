"""What a suggested parent's confidence means, and where the list ends."""

CUTOFF = 0.1


def meaning() -> list[str]:
    """Say how to read the confidence."""
    return ["The confidence is fitted on edges that were hidden on purpose."]


def why_it_ends(cutoff: float) -> str:
    """Say why rows below the cutoff are not listed."""
    return f"Below {cutoff:g}, few rows are right."
