"""Pick and fill the device, and keep a run's random numbers apart from the caller's."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor

from hexlearn.errors import HexlearnError

CPU = torch.device("cpu")
SMALL_JOB = 200_000_000
"""Fewer scores than this take a CPU seconds, which is what starting a GPU takes."""

_SHARE_OF_FREE_MEMORY = 0.5
_GPU_BATCH_SIZES, _LEAST_STEPS = (1_024, 512), 100


def choose_device(
    name: str, work: float | None = None, say: Callable[[str], None] | None = None
) -> torch.device:
    """Return the named device. ``auto`` takes the first GPU that runs a kernel, or else the CPU.

    Args:
        work: The scores that the job computes in all. ``auto`` keeps a small job on the CPU.
        say: Told why ``auto`` passed over a GPU. Without it, a GPU that fails gives a warning.
    """
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    gpus += ["mps"] * torch.backends.mps.is_available()
    if name != "auto":
        wanted = "cuda:0" if name == "cuda" else name
        if wanted not in (*gpus, "cpu"):
            raise HexlearnError(
                f"There is no device '{name}' on this machine. "
                f"Choose from: {', '.join(['auto', *gpus, 'cpu'])}."
            )
        if wanted != "cpu" and (fault := _fault_of(wanted)):
            raise HexlearnError(f"{fault} Or give --device cpu.")
        return torch.device(wanted)
    if gpus and work is not None and work < SMALL_JOB:
        if say:
            say(f"This job is small, so it stays on the CPU. --device {gpus[0]} overrides that.")
        return CPU
    tell = say or partial(warnings.warn, stacklevel=2)
    for gpu in gpus:
        if not (fault := _fault_of(gpu)):
            return torch.device(gpu)
        tell(f"{fault} It is not used.")
    if complaints:
        tell(f"No GPU is used: {_first_line(complaints[0].message)}.")
    return CPU


def _fault_of(name: str) -> str | None:
    """Say why a device cannot compute. torch also counts cards that it or the driver cannot run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(2, 2, device=name)
            (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return (
            f"The device {name} cannot run a kernel ({_first_line(error)}). "
            "Update its driver, or install a build of torch that supports it."
        )
    return None


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")


def has_room(device: torch.device, size: int) -> bool:
    """Return whether so many bytes can stay on a device, and leave room for training."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return size <= _SHARE_OF_FREE_MEMORY * (torch.cuda.mem_get_info(device)[0] + cached)
    if device.type == "mps":
        free = torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return size <= _SHARE_OF_FREE_MEMORY * free
    return True


def larger_batch(device: torch.device, rows: int) -> int | None:
    """Return a batch size that keeps a GPU busy, if the rows still make many steps of an epoch."""
    sizes = () if device == CPU else _GPU_BATCH_SIZES
    return next((size for size in sizes if rows >= _LEAST_STEPS * size), None)


def prefers_bfloat16(device: torch.device) -> bool:
    """Return whether the device is a processor with instructions for bfloat16 products."""
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return device == CPU and native and torch.backends.mkldnn.is_available()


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
