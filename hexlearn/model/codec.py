"""Store any dataclass as JSON and safetensors, with no pickle and no code of its own.

A value goes through *plain data*: dicts, lists, scalars and NumPy arrays. That is also what
``migrations.py`` makes of an old model. The fields' annotations say how to read it back:

- Arrays, tensors, CSR matrices, mappings, tuples, ``X | None`` and dataclasses nest freely.
- A ``Sequence`` of arrays is taken for many short rows, and stored as one array.
- A class with a ``kind: ClassVar[str]`` comes back as the imported subclass of that kind.
- A field with ``metadata=NOT_STORED`` comes back as its default.
- A method ``for_storage`` may return a smaller value to store in the place of its own.
"""

import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import cattrs
import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

NOT_STORED = {"stored": False}
_ARRAY = "$array"

Value = TypeVar("Value")


def to_plain(record: Any, without: Collection[str] = ()) -> dict[str, Any]:
    """Return a dataclass as dicts, lists, scalars and NumPy arrays, ``without`` some fields."""
    record = record.for_storage() if hasattr(record, "for_storage") else record
    cls: Any = type(record)
    plain = {"kind": record.kind} if _has_kinds(cls) else {}
    for name, annotation in _stored_fields(cls).items():
        if name not in without:
            plain[name] = _converter().unstructure(getattr(record, name), annotation)
    return plain


def from_plain(plain: Any, cls: type[Value]) -> Value:
    """Undo :func:`to_plain`. Data that do not fit raise a ValueError, LookupError or TypeError."""
    return _converter().structure(plain, cls)


def write_plain(plain: Any, stem: Path) -> None:
    """Write ``STEM.json``, in which each array is a name in ``STEM.safetensors``."""
    arrays: dict[str, np.ndarray] = {}
    write_json(stem.with_suffix(".json"), as_json(plain, arrays))
    stem.with_suffix(".safetensors").write_bytes(save(arrays))


def read_plain(stem: Path) -> Any:
    """Undo :func:`write_plain`."""
    arrays = load_file(stem.with_suffix(".safetensors"))
    return from_json(stem.with_suffix(".json").read_bytes(), arrays)


def as_json(plain: Any, arrays: dict[str, np.ndarray], name: str = "") -> Any:
    """Return plain data for ``json.dumps``, and add its arrays to ``arrays``, named by place."""
    if isinstance(plain, np.ndarray):
        while name in arrays:  # keys that hold a dot can spell another array's place
            name += "'"
        arrays[name] = np.asarray(plain, order="C")
        return {_ARRAY: name}
    if isinstance(plain, dict):
        return {key: as_json(x, arrays, f"{name}{name and '.'}{key}") for key, x in plain.items()}
    if isinstance(plain, list | tuple):
        return [
            x if isinstance(x, str) else as_json(x, arrays, f"{name}.{place}")
            for place, x in enumerate(plain)
        ]
    plain = plain.item() if isinstance(plain, np.generic) else plain
    # JSON has no NaN or infinity. A field of floats reads their names back.
    return str(plain) if isinstance(plain, float) and not math.isfinite(plain) else plain


def from_json(text: str | bytes, arrays: Mapping[str, np.ndarray]) -> Any:
    """Return the plain data of a JSON text that :func:`as_json` prepared."""

    def with_array(entry: dict[str, Any]) -> Any:
        return arrays[entry[_ARRAY]] if isinstance(entry.get(_ARRAY), str) else entry

    return json.loads(text, object_hook=with_array)


def write_json(file: Path, document: object, indent: int | None = None) -> None:
    """Write a JSON file with the same bytes on every system."""
    file.write_text(json.dumps(document, indent=indent) + "\n", encoding="utf-8", newline="")


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    hooks: list[tuple[Callable[[Any], bool], Callable[[Any], Any], Callable[[Any, Any], Any]]] = [
        (_is_record, to_plain, _record_from_plain),
        (_is_array, lambda array: array, lambda array, _: _checked(array)),
        (_is_number_or_array, _number_or_array, lambda value, _: _number_or_array(value)),
        (_is_ragged, _ragged_to_plain, _ragged_from_plain),
        (_is_tensor, lambda tensor: tensor.detach().cpu().numpy(), _tensor_from_plain),
        (lambda cls: cls is sparse.csr_array, _csr_to_plain, _csr_from_plain),
    ]
    for applies, forth, back in hooks:
        converter.register_unstructure_hook_func(applies, forth)
        converter.register_structure_hook_func(applies, back)
    return converter


def _is_record(cls: Any) -> bool:
    return isinstance(cls, type) and (is_dataclass(cls) or _has_kinds(cls))


@cache
def _has_kinds(cls: type) -> bool:
    named = any("kind" in getattr(base, "__annotations__", ()) for base in cls.__mro__)
    return named and "kind" not in (_stored_fields(cls) if is_dataclass(cls) else ())


@cache
def _stored_fields(cls: Any) -> dict[str, Any]:
    types = get_type_hints(cls)
    return {f.name: types[f.name] for f in fields(cls) if f.init and f.metadata.get("stored", True)}


def _record_from_plain(plain: Any, cls: Any) -> Any:
    if isinstance(plain, cls):  # the caller has read this part in a way of its own
        return plain
    if _has_kinds(cls):
        cls = {vars(each).get("kind"): each for each in _family(cls)}[plain["kind"]]
    types = _stored_fields(cls)
    return cls(**{name: from_plain(plain[name], types[name]) for name in types if name in plain})


def _family(cls: Any) -> Iterator[type]:
    yield cls
    for child in cls.__subclasses__():
        yield from _family(child)


def _is_array(cls: Any) -> bool:
    cls = get_origin(cls) or cls
    # NumPy's NDArray is a type alias, in newer releases.
    return cls is np.ndarray or get_origin(getattr(cls, "__value__", None)) is np.ndarray


def _is_number_or_array(cls: Any) -> bool:
    return (
        float in get_args(cls)
        and get_origin(cls) not in (tuple, dict, Mapping)
        and any(map(_is_array, get_args(cls)))
    )


def _is_ragged(cls: Any) -> bool:
    return get_origin(cls) is Sequence and _is_array(get_args(cls)[0])


def _is_tensor(cls: Any) -> bool:
    """Told by name, so that what holds no tensor loads without the seconds that torch takes."""
    return isinstance(cls, type) and any(
        (base.__module__, base.__name__) == ("torch", "Tensor") for base in cls.__mro__
    )


def _number_or_array(value: Any) -> Any:
    return value if np.ndim(value) else float(value)


def _checked(array: Any) -> np.ndarray:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"found {type(array).__name__} in the place of an array")
    return array


def _tensor_from_plain(array: Any, _: Any) -> Any:
    import torch

    return torch.from_numpy(_checked(array))


def _ragged_to_plain(rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    ends = np.cumsum([len(row) for row in rows], dtype=np.int64)
    return {"values": np.concatenate(rows) if len(rows) else np.zeros(0), "ends": ends}


def _ragged_from_plain(plain: Mapping[str, np.ndarray], _: Any) -> list[np.ndarray]:
    return np.split(plain["values"], plain["ends"])[:-1]


def _csr_to_plain(matrix: sparse.csr_array) -> dict[str, Any]:
    plain = {"width": matrix.shape[1], "pointers": matrix.indptr, "columns": matrix.indices}
    is_sets = matrix.dtype == bool and matrix.data.all()
    return plain if is_sets else plain | {"values": matrix.data}


def _csr_from_plain(plain: Mapping[str, Any], _: Any) -> sparse.csr_array:
    columns, pointers = plain["columns"], plain["pointers"]
    values = plain["values"] if "values" in plain else np.ones(len(columns), bool)
    matrix = sparse.csr_array((values, columns, pointers), (len(pointers) - 1, plain["width"]))
    matrix.check_format()
    return matrix
