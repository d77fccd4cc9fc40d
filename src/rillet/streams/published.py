"""The public streams of the catalogue: where they are published, local copies, and downloads."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from rillet.errors import StreamError
from rillet.formats import ReadOptions, naming
from rillet.rows.columns import Columns
from rillet.streams.reader import Drift, Reader
from rillet.streams.table_reader import TableReader

FOLDER_VARIABLE = "RILLET_DATA"

_UCI = "https://archive.ics.uci.edu"
_UCI_FILES = f"{_UCI}/ml/machine-learning-databases"
_COPY = re.compile(r"([a-z0-9_ -]+?)(?:[_ -]first[_ -]?(\d+))?((?:\.[a-z0-9]+)+)")
_SUFFIXES = {"csv", "tsv", "txt", "data", "arff", "gz", "bz2", "xz", "zst", "zip"}

_PATIENCE_SECONDS = 60
_RETRIES = 2


@dataclass(frozen=True, kw_only=True)
class Published:
    """``nominal`` has the positions of features whose categories are written as numbers."""

    name: str
    rows: int
    features: int
    classes: int
    credit: str
    url: str
    file: str
    sha256: str | None = None
    other_names: tuple[str, ...] = ()
    nominal: Sequence[int] = ()
    # In the published file, which has no header. A copy with a header has its label last.
    label_first: bool = False
    drifts: tuple[int, ...] = ()


def _insects(variant: str, rows: int, drive_id: str, drifts: tuple[int, ...] = ()) -> Published:
    return Published(
        name=f"insects-{variant}",
        rows=rows,
        features=33,
        classes=6,
        credit="Souza, dos Reis, Maletzke and Batista (2020)",
        url=f"https://drive.google.com/uc?export=download&id={drive_id}&confirm=t",
        file=f"insects_{variant}_balanced.csv",
        drifts=drifts,
    )


_STREAMS = (
    Published(
        name="electricity",
        rows=45_312,
        features=8,
        classes=2,
        credit="Harries (1999); Gama et al. (2004)",
        url="https://maxhalford.github.io/files/datasets/electricity.zip",
        file="electricity.zip",
        other_names=("elec", "elec2", "elecnormnew"),
        nominal=(1,),
    ),
    Published(
        name="airlines",
        rows=539_383,
        features=7,
        classes=2,
        credit="Ikonomovska and Bifet, from Data Expo 2009",
        url="https://downloads.sourceforge.net/project/moa-datastream/Datasets/Classification/"
        "airlines.arff.zip",
        file="airlines.arff.zip",
        nominal=(4,),
    ),
    Published(
        name="higgs",
        rows=11_000_000,
        features=28,
        classes=2,
        credit="Baldi, Sadowski and Whiteson (2014)",
        url=f"{_UCI_FILES}/00280/HIGGS.csv.gz",
        file="HIGGS.csv.gz",
        sha256="ea302c18164d4e3d916a1e2e83a9a8d07069fa6ebc7771e4c0540d54e593b698",
        label_first=True,
    ),
    Published(
        name="susy",
        rows=5_000_000,
        features=18,
        classes=2,
        credit="Baldi, Sadowski and Whiteson (2014)",
        url=f"{_UCI_FILES}/00279/SUSY.csv.gz",
        file="SUSY.csv.gz",
        label_first=True,
    ),
    Published(
        name="weather",
        rows=18_159,
        features=8,
        classes=2,
        credit="NOAA; Elwell and Polikar (2011)",
        url="https://raw.githubusercontent.com/scikit-multiflow/streaming-datasets/master/"
        "weather.csv",
        file="weather.csv",
        sha256="3c38f05bdc5c4cb115f122414c66976e3662c875d96d7199d9e47fc46aff150e",
    ),
    Published(
        name="covertype",
        rows=581_012,
        features=54,
        classes=7,
        credit="Blackard, Dean and Anderson (1998), CC BY 4.0",
        url=f"{_UCI_FILES}/covtype/covtype.data.gz",
        file="covtype.data.gz",
        sha256="614360d0257557dd1792834a85a1cdebfadc3c4f30b011d56afee7ffb5b15771",
        nominal=range(10, 54),
    ),
    Published(
        name="gas-sensor",
        rows=13_910,
        features=128,
        classes=6,
        credit="Vergara et al. (2012), CC BY 4.0",
        url=f"{_UCI}/static/public/224/gas+sensor+array+drift+dataset.zip",
        file="gas_sensor.csv",
        sha256="91e8f466f202e7a093d657673ce47311c3e90416f7df3057966058961c351fe4",
        other_names=("gasdrift",),
    ),
    _insects(
        "abrupt",
        52_848,
        "1WQoIuuVgiuXfzv4kvao6XuLQG37V923O",
        (14_352, 19_500, 33_240, 38_682, 39_510),
    ),
    _insects("gradual", 24_150, "1fepYkDxwMbuoRUaG_fsymSzkuapS4vJp", (14_028,)),
    _insects("incremental", 57_018, "1tKQ2KL4m-ACHCVKUDLFPrM4cyhioiOpu"),
)
PUBLISHED = {each.name: each for each in _STREAMS}


@dataclass(frozen=True)
class Copy:
    """A published stream on this machine. ``first`` is the rows of a file named as a part."""

    stream: Published
    path: Path
    first: int | None = None

    def open(self) -> Reader:
        from rillet.formats.detect import open_file
        from rillet.formats.text import TextReader

        wanted, name = self.stream, str(self.path)
        with naming(name):
            with closing(TextReader(self.path)) as text:
                bare = re.match(r"\s*[-+.\d]", text.take(1)) is not None
            target = "x0" if bare and wanted.label_first else None
            options = ReadOptions(Columns(header=not bare, target=target))
            features = TableReader(name, open_file(self.path, options), options).schema.features
            if len(features) != wanted.features:
                raise StreamError(
                    f"it has {len(features)} features, where {wanted.name} has {wanted.features}. "
                    "Replace it, or give its path in place of the name."
                )
            nominal = tuple(features[at].name for at in wanted.nominal)
            options = ReadOptions(replace(options.columns, nominal=nominal))
            reader = TableReader(name, open_file(self.path, options), options)
        reader.name = partial_name(wanted.name, self.first) if self.first else wanted.name
        reader.drifts = tuple(Drift(row, 1) for row in wanted.drifts)
        return reader


def partial_name(name: str, rows: int) -> str:
    return f"{name} (first {rows:,} rows)"


def data_folder(given: Path | None = None) -> Path:
    """Where downloads are kept and local copies are looked for."""
    if folder := given or os.environ.get(FOLDER_VARIABLE):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("rillet"))


def find_copy(name: str, folder: Path | None = None) -> Copy | None:
    """The longest copy in the folder, whatever its letter case, separators and compression."""
    stream, folder = PUBLISHED[name], data_folder(folder)
    stems = {*map(_letters, (name, stream.file.partition(".")[0], *stream.other_names))}
    copies = []
    for path in sorted(folder.glob("*")):
        match = _COPY.fullmatch(path.name.lower())
        if match and _letters(match[1]) in stems and set(match[3][1:].split(".")) <= _SUFFIXES:
            first = int(match[2] or 0)
            copies.append(Copy(stream, path, first if 0 < first < stream.rows else None))
    return max(copies, key=lambda copy: copy.first or stream.rows, default=None)


def require_copies(names: Sequence[str], folder: Path | None = None) -> dict[str, Copy]:
    found = {name: copy for name in names if (copy := find_copy(name, folder))}
    if missing := [name for name in names if name not in found]:
        place = f" --data {folder}" if folder else ""
        raise StreamError(
            f"{data_folder(folder)} has no copy of {', '.join(missing)}. Download with: rillet "
            f"streams fetch {' '.join(missing)}{place}. Or name a folder of copies in "
            f"{FOLDER_VARIABLE} or, for a study, with --data."
        )
    return found


def _letters(name: str) -> str:
    return re.sub("[_ -]", "", name.lower())


def fetch(stream: Published, folder: Path, url: str | None = None) -> Path:
    """Put a checked copy in the folder. A download that fails a check leaves nothing."""
    import pooch

    url = url or stream.url
    pooch.get_logger().setLevel("ERROR")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder) as scratch:
            download = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS)
            files = pooch.Pooch(
                scratch, "", {stream.file: stream.sha256}, {stream.file: url}, _RETRIES
            )
            path = Path(files.fetch(stream.file, downloader=download))
            if stream.name == "gas-sensor":
                _join_batches(path, stream.features)
            if stream.sha256 is None:
                _check_rows(Copy(stream, path))
            # The download is its owner's alone, but the folder may be shared.
            (usual := Path(scratch, ".usual")).touch()
            shutil.copymode(usual, path)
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
        rows = sum(map(len, copy.open().batches()))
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
