"""What a suggested parent's confidence means, and where the list ends."""

from hexlearn.relations.history import shipped_prior

CUTOFF = 0.1


def meaning() -> list[str]:
    """Say how to read the confidence, and what became of such rows in other ontologies."""
    prior = shipped_prior()
    shares = ", ".join(f"{share:.0%} from {low:g}" for low, share in prior.adopted if low >= CUTOFF)
    return [
        "A parent's confidence is the chance that it is a missing edge, fitted on edges hidden "
        "from this ontology and corrected by what curators added to others.",
        f"In {len(prior.ontologies)} public ontologies, a later release typically adopted "
        f"{shares}. That is a floor: most right rows are never adopted.",
    ]


def why_it_ends(cutoff: float) -> str:
    """Say why rows below the cutoff are not listed."""
    return f"Below {cutoff:g}, fewer than one row in {1 / cutoff:.0f} is expected to be right."
