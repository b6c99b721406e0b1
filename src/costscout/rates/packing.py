"""Saving observations and fits as bytes: arrays and JSON in a zip, never a pickle. Field names are stored keys."""

import io
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints
from zipfile import BadZipFile

import numpy as np
import orjson

_Packed = TypeVar("_Packed")


def pack(value: object) -> bytes:
    arrays: dict[str, Any] = {}

    def add(name: str, part: Any) -> None:
        if names := _parts(type(part)):
            for each in names:
                add(f"{name}.{each}", getattr(part, each))
        else:
            arrays[name] = np.frombuffer(orjson.dumps(part, default=tuple), np.uint8) if type(part) is list else part

    add("", value)
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def unpack(kind: type[_Packed], content: bytes) -> _Packed | None:
    """None if the bytes are damaged."""

    def read(name: str, kind: Any) -> Any:
        if names := _parts(kind):
            hints = get_type_hints(kind)
            return kind(*(read(f"{name}.{each}", hints[each]) for each in names))
        if getattr(kind, "__origin__", None) is list:
            return list(map(get_args(kind)[0]._make, orjson.loads(arrays[name].data)))
        return kind(arrays[name]) if kind in (int, float) else arrays[name]

    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            found: _Packed = read("", kind)
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        return None
    return found


def _parts(kind: Any) -> list[str]:
    return [each.name for each in fields(kind)] if is_dataclass(kind) else list(getattr(kind, "_fields", ()))
