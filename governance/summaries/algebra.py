"""Adding, shrinking and storing summaries. Each works field by field, so a new field needs no new code."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache, reduce
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

T = TypeVar("T")


def add(left: T, right: T) -> T:
    """Add two summaries that were counted on the same grids. None stands for nothing."""
    a: Any = left
    b: Any = right
    if a is None or b is None:
        return right if a is None else left
    if isinstance(a, dict):
        a = {key: add(a.get(key), b.get(key)) for key in a | b}
    elif hasattr(a, "__add__"):
        a = a + b
    else:
        a = type(a)(*(add(getattr(a, field.name), getattr(b, field.name)) for field in fields(a)))
    return a  # type: ignore[no-any-return]


def total(summaries: Iterable[T]) -> T:
    return reduce(add, summaries)


def compact(summary: T) -> T:
    """Return a summary as it is stored: of a size that does not follow the row count, and naming nobody."""
    part: Any = summary
    if hasattr(part, "compact"):
        part = part.compact()
    elif isinstance(part, dict):
        part = {key: compact(item) for key, item in part.items()}
    elif is_dataclass(part) and not isinstance(part, type):
        part = replace(part, **{field.name: compact(getattr(part, field.name)) for field in fields(part)})
    return part  # type: ignore[no-any-return]


def pack(record: object) -> bytes:
    """Write typed records as MessagePack in a Zstandard frame. Unlike a pickle, reading them runs no code."""
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as stream:
        stream.write(msgspec.msgpack.encode(record, enc_hook=_from_numpy))
    return bytes(sink.getvalue())


def unpack(packed: bytes, kind: type[T]) -> T:
    with pa.CompressedInputStream(pa.BufferReader(packed), "zstd") as stream:
        return _decoder(kind).decode(stream.read())  # type: ignore[arg-type, no-any-return]


@cache
def _decoder(kind: type[Any]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_to_numpy)


def _from_numpy(value: np.ndarray | np.generic) -> Any:
    return value.item() if isinstance(value, np.generic) else (value.dtype.str, value.shape, value.tobytes())


def _to_numpy(_: type, written: tuple[str, list[int], bytes]) -> np.ndarray:
    dtype, shape, data = written
    return np.frombuffer(data, dtype).reshape(shape)
