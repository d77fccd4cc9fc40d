import pytest

from rillet.formats import csv, text
from rillet.streams import open_stream


@pytest.fixture
def opened(tmp_path):
    """Write text or bytes to data.csv and open it."""

    def open_content(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_stream(path, **options)

    return open_content


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Read a few bytes at a time, so that blocks end everywhere."""
    monkeypatch.setattr(text, "_READ_BYTES", 7)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(csv, "BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(csv, "_CHARACTERS_PER_COLUMN", 1)
