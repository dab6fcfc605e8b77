"""The one rule for every file that earmark writes: it replaces only a file of its own kind, and whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Protocol

from earmark.errors import EarmarkError


class Kind(Protocol):
    """A kind of file, such as a model. Its `name` follows "an"."""

    @property
    def name(self) -> str: ...

    def describes(self, path: Path) -> bool:
        """Whether a file's content is of this kind."""


def is_replaceable(path: Path, kind: Kind) -> bool:
    """Whether nothing is there, or an empty file, or one of this `kind`."""
    return not path.exists() or (path.is_file() and (not path.stat().st_size or kind.describes(path)))


def version_of(path: Path) -> tuple[int, ...] | None:
    """Something that changes whenever the file does. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def check_destination(path: str | PathLike[str], kind: Kind) -> Path:
    """Refuse a place where a file cannot go, or would destroy something else. Call it before any long work, too.

    Returns the file that will be written, which for a symbolic link is the one that it points to.
    """
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise EarmarkError(f"{path}: is a folder. Name a file.")
        if not is_replaceable(target, kind):
            raise EarmarkError(f"{path}: exists and is not an {kind.name}, so it is not replaced. Choose another name.")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise EarmarkError(f"{path}: cannot be written ({folder} is not a folder that you may write to).")
        if target.exists() and not os.access(target, os.W_OK):
            raise EarmarkError(f"{path}: is read-only, so it is not replaced.")
    except OSError as error:
        raise EarmarkError(f"{path}: cannot be written ({error.strerror}).") from error
    return target


def save(path: str | PathLike[str], content: bytes, kind: Kind) -> None:
    """Write a file of this `kind` at a path that the user chose."""
    replace_file(check_destination(path, kind), content)


def replace_file(path: Path, content: bytes) -> None:
    """Write beside `path` and then rename, so that a failure leaves the old file whole. It keeps its mode and owner."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.exists():
                _touch_like(draft, path)
            write_through(draft, content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise EarmarkError(f"{path}: cannot be written ({error.strerror}).") from error


def _touch_like(draft: Path, original: Path) -> None:
    draft.touch(0o600)
    with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no such owners
        os.chown(draft, original.stat().st_uid, original.stat().st_gid)
    with suppress(OSError):  # FAT and some network shares keep no modes
        shutil.copymode(original, draft)


def write_through(path: Path, content: bytes) -> None:
    """Return only once the disk has the content."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
