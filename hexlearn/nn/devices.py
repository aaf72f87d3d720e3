"""Pick and fill the device, and keep a run's random numbers apart from the caller's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor

from hexlearn.errors import HexlearnError

CPU = torch.device("cpu")
_SHARE_OF_FREE_MEMORY = 0.5
_GPU_BATCH_SIZES, _LEAST_STEPS = (1_024, 512), 100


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


def has_room(device: torch.device, size: int) -> bool:
    """Return whether so many bytes can stay on a device, and leave room for training."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return size <= _SHARE_OF_FREE_MEMORY * (torch.cuda.mem_get_info(device)[0] + cached)
    if device.type == "mps":
        free = torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return size <= _SHARE_OF_FREE_MEMORY * free
    return True


@contextmanager
def memory_explained() -> Iterator[None]:
    """Turn torch's failures to allocate, which are plain runtime errors, into a user's error."""
    try:
        yield
    except RuntimeError as error:
        if not any(sign in str(error) for sign in ("out of memory", "DefaultCPUAllocator")):
            raise
        raise HexlearnError(
            "The device ran out of memory. Set a smaller batch_size, hidden_width or dim in a "
            "--config file, or choose another with --device."
        ) from None


def larger_batch(device: torch.device, rows: int) -> int | None:
    """Return a batch size that keeps a GPU busy, if the rows still make many steps of an epoch."""
    sizes = () if device == CPU else _GPU_BATCH_SIZES
    return next((size for size in sizes if rows >= _LEAST_STEPS * size), None)


def random_state(device: torch.device) -> dict[str, Tensor]:
    """Return the state of the generators that training on a device draws from."""
    state = {"cpu": torch.get_rng_state()}
    if device != CPU:
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def set_random_state(state: Mapping[str, Tensor], device: torch.device) -> None:
    """Undo :func:`random_state`."""
    torch.set_rng_state(state["cpu"])
    if device != CPU:
        torch.get_device_module(device).set_rng_state(state[device.type], device)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, and restore its generators afterwards."""
    # Asking a GPU for its generator starts CUDA, which a run on the CPU must not pay for.
    started = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    with torch.random.fork_rng(devices=started):
        torch.manual_seed(seed)
        yield


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Return a tensor on a device. From pinned memory, CUDA copies it while the host goes on."""
    if device.type == "cuda" and tensor.device.type == "cpu":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
