"""A stand-in for a GPU that computes real values.

Tensors stay in host memory. A mark on its storage says that a tensor is on the device, and every
result inherits the mark. Mixing marked and unmarked tensors fails, as it does on a GPU, and each
operation for which the host would wait is recorded.
"""

import traceback
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "_coalesce", "bincount"}
UNCHECKED = {"__set__", "__deepcopy__", "_has_compatible_shallow_copy_type", "_parse_to", "device"}


def storage(tensor):
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        values = tensor._values() if tensor.is_sparse else tensor
        return (values.values() if values.is_sparse_csr else values).untyped_storage()


def is_there(value):
    if not isinstance(value, Tensor) or value.layout == torch.sparse_csc:
        return False
    return getattr(storage(value), "on_device", False)


def tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


class SimulatedGpu:
    """``waits`` lists the waits, as an operation and the line of hexlearn that called it."""

    def __init__(self, kind):
        self.device = torch.device("cuda:0" if kind == "cuda" else kind)
        self.waits, self.operations, self.copied_back, self.computing = [], 0, 0, False

    @contextmanager
    def installed(self, monkeypatch):
        cuda = self.device.type == "cuda"
        monkeypatch.setattr(torch.cuda, "device_count", lambda: int(cuda))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: not cuda)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda *_: (2**34, 2**34))
        monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 2**34)
        for name in ("memory_reserved", "memory_allocated"):
            monkeypatch.setattr(torch.cuda, name, lambda *_: 0)
        monkeypatch.setattr(torch.mps, "current_allocated_memory", lambda: 0)
        for module in (torch.cuda, torch.mps):
            monkeypatch.setattr(module, "get_rng_state", lambda *_: torch.zeros(1).byte())
            monkeypatch.setattr(module, "set_rng_state", lambda *_: None)
        monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: None)
        with ExitStack() as stack:
            stack.enter_context(Placement(self))
            stack.enter_context(Kernels(self))
            yield self

    def put(self, result):
        for tensor in tensors(result):
            assert self.device.type != "mps" or tensor.dtype != torch.float64, "MPS has no float64"
            if tensor.layout != torch.sparse_csc:
                storage(tensor).on_device = True
        return result

    def wait(self, name):
        ours = [frame for frame in traceback.extract_stack() if "/hexlearn/" in frame.filename]
        self.waits.append(f"{name} in {ours[-1].name}" if ours else name)

    def names_device(self, value):
        named = isinstance(value, str | torch.device)
        return named and torch.device(value).type == self.device.type


class Kernels(TorchDispatchMode):
    """Sees every kernel, also those of autograd and of TorchScript."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        with torch._C.DisableTorchFunction():
            return self.run(operation, arguments, options)

    def run(self, operation, arguments, options):
        gpu, name = self.gpu, operation.overloadpacket.__name__
        result = operation(*arguments, **options or {})
        given = tensors(arguments, options)
        if gpu.computing is None or name in ("copy_", "set_", "lift_fresh"):
            return result
        if any(map(is_there, given)):
            gpu.operations += 1
            masked = name in ("index", "index_put_") and any(
                each.dtype == torch.bool for each in tensors(arguments[1])
            )
            unsorted = "mm" in name and any(x.is_sparse and not x.is_coalesced() for x in given)
            unsized = name == "repeat_interleave" and "output_size" not in (options or {})
            if name in WAITING or masked or unsorted or unsized:
                gpu.wait(name)
        elif given or not gpu.computing:
            return result
        return gpu.put(result)


class Placement(TorchFunctionMode):
    """Sees what Python asks for: it answers for devices, and moves tensors between them."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, arguments=(), options=None):
        gpu, name, options = self.gpu, getattr(function, "__name__", ""), dict(options or {})
        if name == "__get__" and getattr(function.__self__, "__name__", "") == "device":
            return gpu.device if is_there(arguments[0]) else function(*arguments)
        if name == "pin_memory":
            return arguments[0].clone()
        if name in ("to", "cpu"):
            return self.move(*arguments, *["cpu"] * (name == "cpu"), **options)
        given = tensors(arguments, options)
        there = any(map(is_there, given))
        if name in UNCHECKED or name == "__get__":
            result = function(*arguments, **options)
            return gpu.put(result) if there and name != "__set__" else result
        if there:
            self.check(name, arguments, given)
        if options.get("device") is not None:
            there = gpu.names_device(options["device"])
            options["device"] = "cpu" if there else options["device"]
            if there and name in ("tensor", "as_tensor"):
                gpu.wait("copy to the device")
        if name == "copy_":
            there = is_there(arguments[0])
        with self.computing(True if there else None):
            result = function(*arguments, **options)
        return gpu.put(result) if there else result

    def check(self, name, arguments, given):
        assert name not in ("numpy", "__array__"), "NumPy cannot read a tensor on the device"
        if name == "tolist":
            self.gpu.wait(name)
        if name in ("__getitem__", "__setitem__") and is_there(arguments[0]):
            given = tensors(arguments[2:])  # indices may be on the host
        strays = [each for each in given if each.dim() and each.numel() and not is_there(each)]
        assert name == "copy_" or not strays, f"{name} mixes tensors of the host and the device"

    def move(self, tensor, *arguments, copy=False, **options):
        gpu = self.gpu
        device, dtype, *_ = torch._C._nn._parse_to(*arguments, **options)
        there = is_there(tensor) if device is None else gpu.names_device(device)
        there = is_there(arguments[0]) if tensors(arguments) else there
        if there == is_there(tensor):
            return tensor.to(dtype or tensor.dtype, copy=copy)
        if not options.get("non_blocking"):
            gpu.wait("copy to the device" if there else "copy to the host")
        gpu.copied_back += 0 if there else tensor.numel()
        with self.computing(None):
            moved = tensor.to(dtype or tensor.dtype, copy=True)
        return gpu.put(moved) if there else moved

    @contextmanager
    def computing(self, where):
        """New tensors are on the device (True), on the host (None), or with their inputs."""
        before, self.gpu.computing = self.gpu.computing, where
        try:
            yield
        finally:
            self.gpu.computing = before
