"""Pick the device, and keep a run's random numbers apart from the caller's."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hexlearn_ontologies.errors import HexlearnError

CPU = torch.device("cpu")


def choose_device(name: str) -> torch.device:
    """Return the named device. ``auto`` takes CUDA, then Apple's MPS, then the CPU."""
    present = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in present:
        raise HexlearnError(
            f"There is no device '{name}' on this machine. "
            f"Choose from: {', '.join(['auto', *present])}."
        )
    return torch.device(wanted)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, and restore its generators afterwards."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
