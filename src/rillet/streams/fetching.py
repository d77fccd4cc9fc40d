"""Downloading a published stream."""

import re
import tempfile
import zipfile
from pathlib import Path

import pooch

from rillet.errors import StreamError
from rillet.streams.published import Copy, Published

_PATIENCE_SECONDS = 60


def fetch(stream: Published, folder: Path, url: str | None = None) -> Path:
    """Put a checked copy in the folder. A download that fails a check leaves nothing."""
    url = url or stream.url
    pooch.get_logger().setLevel("ERROR")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder) as scratch:
            download = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS)
            pooch.retrieve(url, stream.sha256, stream.file, scratch, downloader=download)
            path = Path(scratch, stream.file)
            if stream.name == "gas-sensor":
                _join_batches(path, stream.features)
            if stream.sha256 is None:
                _check_rows(Copy(stream, path))
            return path.replace(folder / stream.file)
    except (OSError, ValueError) as error:
        if (refusal := getattr(error, "response", None)) is not None:
            refusal.close()  # Pooch leaves its socket open.
        raise StreamError(
            f"{stream.name} could not be fetched from {url} into {folder}: "
            f"{str(error).rstrip('.')}. Try again, or name a mirror with --url."
        ) from error


def _check_rows(copy: Copy) -> None:
    try:
        rows = sum(map(len, copy.open()._batches()))
    except StreamError as error:
        reason = str(error).removeprefix(f"{copy.path}: ").partition(". ")[0]
        raise StreamError(f"what came is not the stream ({reason})") from error
    if rows != copy.stream.rows:
        raise StreamError(f"{rows:,} rows came, where it has {copy.stream.rows:,}")


def _join_batches(path: Path, features: int) -> None:
    """Turn an archive of numbered files, with rows such as ``2 1:0.5 2:7``, into one CSV file."""
    lines = [",".join([*(f"f{n}" for n in range(1, features + 1)), "gas"])]
    with zipfile.ZipFile(path) as archive:
        found = (re.fullmatch(r"(?:.*/)?batch(\d+)\.dat", name) for name in archive.namelist())
        for _, name in sorted((int(match[1]), match[0]) for match in found if match):
            for row in filter(str.strip, archive.read(name).decode().splitlines()):
                label, *pairs = row.split()
                values = (pair.partition(":")[2] for pair in pairs)
                lines.append(",".join([*values, label.partition(";")[0]]))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
