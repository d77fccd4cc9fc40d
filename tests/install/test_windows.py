"""What differs on Windows, imitated here."""

import errno
import io
import shutil
import sys

import pytest
from exported import contents, pump

import rillet as library
from rillet.deploy import contents as export_contents
from rillet.deploy.device_model import DeviceModel


class ClosedPipe(io.TextIOWrapper):
    """Takes one write, and then fails as a pipe does on Windows when its reader has gone."""

    writes = 0

    def write(self, text):
        self.writes += bool(text)
        if self.writes > 1:
            raise OSError(errno.EINVAL, "Invalid argument")
        return len(text)


@pytest.mark.parametrize(("chosen", "encoding"), [("", "utf-8"), ("cp1252", "cp1252")])
def test_a_pipe_gets_utf_8_unless_the_user_chose(rillet, tmp_path, monkeypatch, chosen, encoding):
    (tmp_path / "rows.csv").write_text("a,y\n1,été\n1,été\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))

    assert rillet("learn", "rows.csv", "--model", "m").status == 0
    assert pipe.getvalue().decode(encoding).split()[-1] == "été"


@pytest.mark.parametrize(("platform", "status"), [("win32", 0), ("linux", 1)])
def test_a_closed_output_ends_a_feed(rillet, rain, tmp_path, monkeypatch, platform, status):
    assert rillet("learn", rain, "--model", "first").status == 0  # Imports see the real platform.
    with ClosedPipe((tmp_path / "out").open("wb")) as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        patch.setattr(sys, "platform", platform)

        assert rillet("learn", rain, "--model", "m").status == status


def test_a_core_checked_out_with_crlf_is_exported_alike(tmp_path, monkeypatch):
    library.export(pump(), tmp_path / "unix")
    core, copy = export_contents.CORE, tmp_path / "core"
    for path in shutil.copytree(core, copy).rglob("*.[ch]"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    needed = DeviceModel.core_files
    monkeypatch.setattr(export_contents, "CORE", copy)
    monkeypatch.setattr(
        DeviceModel,
        "core_files",
        lambda device: [copy / path.relative_to(core) for path in needed(device)],
    )
    export_contents._core_checksum.cache_clear()

    library.export(pump(), tmp_path / "windows")

    assert contents(tmp_path / "windows") == contents(tmp_path / "unix")
