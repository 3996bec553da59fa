"""The bytes inside a file that may be compressed."""

from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pyarrow as pa

from governance.errors import InputError

MOST_ZIPPED_BYTES = 1_000_000_000  # a zip archive is unpacked in memory; the other kinds stream
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def inner_suffix(path: Path) -> str:
    """Return the extension that tells the format: .csv for events.csv.gz."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return Path(_only_member(path).filename).suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _CODECS else suffix


def unpacked(path: Path) -> pa.NativeFile:
    if path.suffix.lower() != ".zip":
        return pa.input_stream(path, compression=_CODECS.get(path.suffix.lower()))
    with ZipFile(path) as archive:
        return pa.BufferReader(archive.read(_only_member(path)))


def _only_member(path: Path) -> ZipInfo:
    with ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not Path(m.filename).name.startswith(".")]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files. Unzip it and name the one with the events.")
    if members[0].file_size > MOST_ZIPPED_BYTES or members[0].flag_bits & 1:
        raise InputError(f"{path} has a password or unpacks to over {MOST_ZIPPED_BYTES // 10**9} GB. Unzip it first.")
    return members[0]
