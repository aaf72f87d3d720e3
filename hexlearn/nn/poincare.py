"""geoopt and its unit Poincaré ball, imported without the warnings that are not the user's."""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
    import geoopt

__all__ = ["geoopt", "unit_ball"]


def unit_ball() -> geoopt.PoincareBall:
    """Return the ball of curvature -1. It is a module, and moves with the one that holds it."""
    return geoopt.PoincareBall(c=1.0)
