"""The processes that torchrun starts for one run. A process on its own is a group of one."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, distributed, nn

from hexlearn.errors import HexlearnError, plural
from hexlearn.nn.devices import CPU

T = TypeVar("T")
_LOST = ("by peer", "Broken pipe", "Timed out", "Connection closed", "Read error")
# The others wait while the leader searches for homologs, which can outlast torch's half hour.
_PATIENCE = timedelta(hours=12)


class ShownElsewhereError(HexlearnError):
    """An error that the first process on this machine meets too, and shows."""


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those that train together. Rank 0 leads: it writes and prints.

    Every process must call the methods that communicate in the same order.
    """

    rank: int = 0
    size: int = 1
    local_rank: int = 0

    @classmethod
    def from_environment(cls) -> Self:
        """Return the place that torchrun gave this process, if it started it."""
        names = ("RANK", "WORLD_SIZE", "LOCAL_RANK")
        if "MASTER_ADDR" in os.environ and all(os.environ.get(n, "").isdecimal() for n in names):
            return cls(*(int(os.environ[name]) for name in names))
        return cls()

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes."""
        return self.rank == 0

    def device_name(self, name: str) -> str:
        """Return the device that ``--device`` means for this process: each has its own GPU."""
        if self.size == 1 or name == "cpu":
            return name
        if name not in ("auto", "cuda"):
            raise HexlearnError(
                f"Several processes cannot share --device {name}. Give auto, cuda or cpu, and "
                "choose GPUs with CUDA_VISIBLE_DEVICES."
            )
        if self.local_rank >= (count := torch.cuda.device_count()) > 0:
            raise HexlearnError(
                f"This machine has {plural(count, '{} GPU[|s]')}, and each process needs its own. "
                f"Give torchrun --nproc-per-node {count}."
            )
        return f"cuda:{self.local_rank}" if count or name == "cuda" else "cpu"

    @contextmanager
    def connected(self, device: str) -> Iterator[None]:
        """Join the others for the length of the block."""
        if self.size == 1:
            yield
            return
        if cuda := device.startswith("cuda"):
            torch.cuda.set_device(device)
        distributed.init_process_group("cpu:gloo,cuda:nccl" if cuda else "gloo", timeout=_PATIENCE)
        try:
            yield
        except RuntimeError as error:
            if not isinstance(error, distributed.DistError) and not (
                "gloo" in str(error) and any(sign in str(error) for sign in _LOST)
            ):
                raise
            raise HexlearnError(
                f"Process {self.rank} lost contact with another, whose log says why. "
                "Run the same command with --resume to go on."
            ) from None
        finally:
            # After an error, NCCL's orderly end would wait for processes that are gone.
            if not cuda:
                distributed.destroy_process_group()
        if cuda:
            distributed.destroy_process_group()

    def together(self, work: Callable[[], T]) -> T:
        """Do some work in every process. If any meets a user's error, all stop with it."""
        if self.size == 1:
            return work()
        own = None
        try:
            result = work()
        except HexlearnError as error:
            own = error
        messages: list[Any] = [None] * self.size
        distributed.all_gather_object(messages, own and str(own))
        for rank, message in enumerate(messages):
            if message and self.local_rank > 0:
                raise ShownElsewhereError(message)
            if message and rank == self.rank and own:
                raise own
            if message:
                raise HexlearnError(f"In process {rank}: {message}")
        return result

    def led(self, work: Callable[[], T]) -> T | None:
        """As :meth:`together`, but only the leader does the work."""
        return self.together(lambda: work() if self.leads else None)

    def agree(self, value: T) -> T:
        """Return the leader's value, so that rounding cannot send the processes different ways."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values, device=CPU)
        return values[0]

    def share(self, rows: int) -> slice:
        """Return this process's rows of a batch."""
        return slice(self.rank * rows // self.size, (self.rank + 1) * rows // self.size)

    def parallel(self, module: nn.Module) -> nn.Module:
        """Return the module such that ``backward`` averages its gradients over the processes."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module, init_sync=False)

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        if self.size > 1:
            waiting = [distributed.all_reduce(t.div_(self.size), async_op=True) for t in tensors]
            for work in waiting:
                work.wait()


SINGLE_PROCESS = ProcessGroup()
