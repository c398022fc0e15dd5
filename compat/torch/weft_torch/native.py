"""The functions of interface.h. They release the GIL. This file needs no PyTorch."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_VERSION = 1
_BAD_INPUT = 2
ID_BYTES = 128


class Library:
    """Bad input raises ValueError, and any other failure `failure`."""

    def __init__(self, failure: type[Exception] = RuntimeError) -> None:
        self._failure = failure
        folder = Path(os.environ.get("WEFT_TORCH_LIB") or Path(__file__).parent / "lib")
        path = folder.absolute() / "weft/weft-torch.so"
        if not path.is_file():
            raise failure(f"weft: there is no {path}; set WEFT_TORCH_LIB to Weft's build/lib")
        self._c = ctypes.CDLL(str(path))
        if self._c.weft_torch_version() != _VERSION:
            raise failure(f"weft: {path} is from another version of Weft than this package")
        number, text, pointer = ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
        self._c.weft_torch_error.restype = text
        self._c.weft_torch_enqueue.argtypes = (
            number, text, pointer, pointer, ctypes.c_uint64, text, text, number, pointer,
        )  # fmt: skip

    def _call(self, name: str, *arguments: Any) -> None:
        status = getattr(self._c, "weft_torch_" + name)(*arguments)
        if status != 0:
            message = "weft: " + self._c.weft_torch_error().decode(errors="replace")
            raise ValueError(message) if status == _BAD_INPUT else self._failure(message)

    def make_id(self) -> bytes:
        unique_id = ctypes.create_string_buffer(ID_BYTES)
        self._call("make_id", unique_id)
        return unique_id.raw

    def join(self, unique_id: bytes, rank: int, size: int, on_gpu: bool, slots: int) -> None:
        padded = ctypes.create_string_buffer(unique_id, ID_BYTES)
        self._call("join", padded, rank, size, on_gpu, slots)

    def leave(self) -> None:
        self._call("leave")

    def open(self, slot: int, members: Sequence[int]) -> None:
        self._call("open", slot, (ctypes.c_int * len(members))(*members), len(members))

    def close(self, slot: int) -> None:
        self._call("close", slot)

    def enqueue(
        self,
        slot: int,
        collective: str,
        destination: int,
        source: int,
        count: int,
        data_type: str = "uint8",
        reduction: str = "sum",
        root: int = 0,
        stream: int | None = None,
    ) -> None:
        name, kind, operator = collective.encode(), data_type.encode(), reduction.encode()
        self._call("enqueue", slot, name, destination, source, count, kind, operator, root, stream)

    def wait(self, slot: int) -> None:
        self._call("wait", slot)

    def check(self) -> None:
        self._call("check")
