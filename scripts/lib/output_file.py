"""Writes the scripts' output files whole or not at all."""

import argparse
import errno
import os
import shutil
from pathlib import Path

from .weft_results import fail


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which cannot be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".weft-{os.getpid()}.part")


def writable(text: str) -> Path:
    """The argparse type of a file for write_whole, so that a bad one fails before the run."""
    path = Path(text)
    try:
        if text.endswith("/") or path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not _is_stream(path):
            draft = _draft_of(Path(os.path.realpath(path)))
            draft.touch()
            draft.unlink()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write {text}: {error.strerror}") from None
    return path


def write_whole(path: Path, text: str) -> None:
    """Replaces the file, or the one that it links to. A failure leaves it and ends the script."""
    try:
        if _is_stream(path):
            path.write_text(text, encoding="utf-8")
            return
        target = Path(os.path.realpath(path))
        draft = _draft_of(target)
        try:
            draft.write_text(text, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        fail(2, f"cannot write {path}: {error.strerror}")
