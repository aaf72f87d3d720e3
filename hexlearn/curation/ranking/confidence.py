"""What a suggested parent's confidence means, and where the list ends."""

from hexlearn.curation.ranking.history import shipped_prior

CUTOFF = 0.1


def meaning() -> list[str]:
    """Say how to read the confidence, and what became of such rows in other ontologies."""
    prior = shipped_prior()
    least, median, most = prior.adopted
    return [
        "A parent's confidence estimates the chance that it is a missing direct edge. It is fitted "
        "on edges hidden from this ontology. The order also follows what curators added to others.",
        f"In {len(prior.ontologies)} public ontologies, later releases adopted a median "
        f"{median:.0%} of the candidates from {CUTOFF:g} up ({least:.0%} to {most:.0%}). "
        "That is a floor: most right rows are never adopted.",
    ]


def why_it_ends(cutoff: float) -> str:
    """Say why rows below the cutoff are not listed."""
    return f"Below {cutoff:g}, under one row in {1 / cutoff:.0f} is expected to be a missing edge."
