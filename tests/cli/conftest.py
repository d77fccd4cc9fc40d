import json
from dataclasses import dataclass

import numpy as np
import pytest

from rillet.cli import main


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def rillet(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def rain(tmp_path):
    """A file of 2,000 rows in which it rains when the humidity is high."""
    random = np.random.default_rng(1)
    lines = ["humidity,wind,site,sky"]
    for humidity, wind, site in random.random((2000, 3)):
        sky = "rain" if humidity > 0.6 else "dry"
        lines.append(f"{humidity:.4f},{wind:.4f},{'north' if site < 0.5 else 'south'},{sky}")
    path = tmp_path / "rain.csv"
    path.write_text("\n".join(lines) + "\n")
    return path
