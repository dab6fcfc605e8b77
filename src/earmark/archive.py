"""Versioned files of JSON and arrays in a zip. They hold no code."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError

_HEADER, _MOST_HEADER_BYTES, _MOST_MEMBERS = "header.json", 1 << 24, 100
# What zipfile, NumPy and the callers' own checks raise on a truncated or altered file.
_DAMAGE: tuple[type[Exception], ...] = (zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, RuntimeError)
_DAMAGE += LookupError, TypeError, ValueError, AttributeError, ArithmeticError


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    most_bytes: int = 1 << 31  # unpacked

    def pack(self, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
        """The same content always gives the same bytes."""
        members = {_HEADER: json.dumps({"format": self.name, "version": self.version, **header}, indent=1).encode()}
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = member.getvalue()
        self._check_sizes("The model", {name: len(content) for name, content in members.items()})
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def describes(self, path: Path) -> bool:
        """Whether a file is of this format, in any version."""
        try:
            with zipfile.ZipFile(path) as archive:
                self._check_sizes(path, {_HEADER: archive.getinfo(_HEADER).file_size})
                return bool(json.loads(_unpacked(archive, _HEADER))["format"] == self.name)
        except _DAMAGE:
            return False

    @contextmanager
    def open(self, path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
        """Yield the header and arrays. Whatever goes wrong while they are interpreted is reported as damage."""
        try:
            with zipfile.ZipFile(path) as archive:
                self._check_sizes(path, {member.filename: member.file_size for member in archive.infolist()})
                header = json.loads(_unpacked(archive, _HEADER))
                if header["format"] != self.name:
                    raise EarmarkError(f"{path}: is an {header['format']}, not an {self.name}.")
                if header["version"] > self.version:
                    raise EarmarkError(
                        f"{path}: has format version {header['version']}, and this earmark reads up to "
                        f"version {self.version}. Upgrade earmark."
                    )
                names = [name for name in set(archive.namelist()) if name.endswith(".npy")]
                arrays = {name.removesuffix(".npy"): _array(_unpacked(archive, name)) for name in names}
            yield header, arrays
        except EarmarkError:
            raise
        except OSError as error:
            raise EarmarkError(f"{path}: cannot be read ({error.strerror}).") from error
        except _DAMAGE as error:
            raise EarmarkError(f"{path}: is damaged, or not an {self.name} ({error}).") from error

    def _check_sizes(self, name: object, sizes: dict[str, int]) -> None:
        if (
            sum(sizes.values()) > self.most_bytes
            or sizes.get(_HEADER, 0) > _MOST_HEADER_BYTES
            or len(sizes) > _MOST_MEMBERS
        ):
            raise EarmarkError(f"{name}: is too large. An {self.name} may unpack to {self.most_bytes >> 20} MiB.")


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is inflated than the member claims to hold. zipfile can promise that only of these methods."""
    if (member := archive.getinfo(name)).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed in an unknown way")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _array(content: bytes) -> Array:
    # np.load allocates what a header claims before it reads, so check the claim first.
    np.lib.format.read_magic(member := io.BytesIO(content))
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize > len(content):
        raise ValueError("an array is cut short or does not hold numbers")
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array
