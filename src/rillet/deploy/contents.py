"""The files of an exported folder."""

import json
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import rillet
from rillet.deploy.c_text import render
from rillet.deploy.constants import channels_of, classes_of, columns_of, date_parts_of
from rillet.deploy.device_model import DeviceModel
from rillet.deploy.devices import footprint_of
from rillet.deploy.sources import CORE
from rillet.deploy.targets import target_of
from rillet.deploy.tasks import DEVICE_TASKS
from rillet.learners.loading import EXPORTED_FILE
from rillet.learners.name_tables import tables_of
from rillet.limits import LEADING_PART, MOST_LEADING, WARM_UP_ROWS
from rillet.model import container
from rillet.model.model import runner_of
from rillet.rows.bookmarks import History

Layout = Literal["cmake", "arduino", "platformio", "micropython"]

# Each file's path, and its template. Sources are apart so that a linker can drop each whole.
_IN_EVERY_LAYOUT = {
    "README.md": "README.md",
    "src/{name}.h": "model.h",
    "src/{name}.c": "model.c",
    "src/{name}_image.c": "image.c",
    "src/{name}_names.c": "names.c",
    "src/{name}_categories.c": "categories.c",
}
_IN_LAYOUT: dict[Layout, dict[str, str]] = {
    "cmake": {
        "CMakeLists.txt": "CMakeLists.txt",
        "zephyr/module.yml": "module.yml",
        "examples/example.c": "example.c",
        "examples/self_test.c": "self_test.c",
    },
    "arduino": {
        "library.properties": "library.properties",
        "examples/{sketch}/{sketch}.ino": "example.ino",
    },
    "platformio": {
        "library.json": "library.json",
        "examples/example.c": "example.c",
    },
    "micropython": {
        "README.md": "micropython/README.md",
        "micropython.mk": "micropython/micropython.mk",
        "micropython.cmake": "micropython/micropython.cmake",
        "src/{name}_module.c": "micropython/module.c",
        "examples/example.py": "example.py",
    },
}
_MICROPYTHON = Path(__file__).with_name("micropython")
_BYTES_PER_LINE = 18


def folder_contents(
    device: DeviceModel, name: str, layout: Layout, slot_bytes: int | None = None
) -> dict[str, bytes]:
    """Each file's content, by its path in the folder."""
    copied, values = _core_files(device, layout), _facts(device, name)
    has_helpers = device.has_terms or device.vocabulary.dates
    for_rows = {"src/{name}_rows.c": "rows.c"} if has_helpers else {}
    templates = {
        path.format(name=name, sketch=device.task.sketch): _choices(device, template)
        for path, template in (_IN_EVERY_LAYOUT | for_rows | _IN_LAYOUT[layout]).items()
    }
    sources = [path for path in (*templates, *copied) if path[:4] == "src/" and path[-2:] == ".c"]
    values |= {"layout": layout, "sources": sources, "slot_bytes": slot_bytes}
    if layout == "micropython":
        tables = tables_of(device.vocabulary, device.model.rows_refused)
        text = json.dumps(tables, ensure_ascii=False, separators=(",", ":"))
        values |= {"table_lines": _byte_lines(text.encode(errors="surrogatepass"))}
    copied[EXPORTED_FILE] = _model_file(device)
    return copied | {
        path: render(choices, **values).encode() for path, choices in templates.items()
    }


def _choices(device: DeviceModel, template: str) -> list[str]:
    """The task's own for a signal comes first, then its plain one, and then the shared one."""
    folder = f"{device.task.name}/"
    prefixes = [f"{folder}signal_"] * bool(device.front_end) + [folder, ""]
    return [f"export/{prefix}{template}.jinja" for prefix in prefixes]


def _model_file(device: DeviceModel) -> bytes:
    """The names that a device's dump lacks, as they were at the export."""
    snapshot = runner_of(device.model).snapshot()
    return b"".join(
        container.pack(
            replace(snapshot, history=History(), feed={}, pending=None, lineage=device.lineage),
            set(),
        )
    )


def _core_files(device: DeviceModel, layout: Layout) -> dict[str, bytes]:
    paths = {"LICENSE": CORE / "LICENSE", "src/rillet.h": CORE / "include" / "rillet.h"}
    binding = sorted(_MICROPYTHON.glob("*.[ch]")) if layout == "micropython" else []
    other_kinds = {task.kind for task in DEVICE_TASKS.values()} - {device.task.kind}
    for path in (*device.core_files(), *(each for each in binding if each.stem not in other_kinds)):
        # Archives and many makefiles know an object by its bare name, so that must be unique.
        folder = path.parent.name
        own_name = f"rillet_{folder}_{path.name}" if path.suffix == ".c" else path.name
        paths[f"src/rillet/{folder}/{own_name}"] = path
    return {name: _with_unix_line_ends(path) for name, path in paths.items()}


def _facts(device: DeviceModel, name: str) -> dict[str, Any]:
    image, prefix = device.image(), name.upper()
    columns, target = columns_of(device, prefix), target_of(device.model)
    needs_doubles = target.is_fine or any(column.kind == "date" for column in columns)
    return {
        "device": device,
        "name": name,
        "NAME": prefix,
        "release": rillet.__version__,
        "core_checksum": _core_checksum(),
        "columns": columns,
        "date_parts": date_parts_of(device, columns, prefix),
        "type": "double" if needs_doubles else "float",
        "suffix": "_doubles" if needs_doubles else "",
        "target": target,
        "channels": channels_of(device, prefix),
        "classes": classes_of(device, prefix),
        "closed_classes": device.vocabulary.schema.classes is not None,
        "has_novelty": "rillet_novelty" in device.functions(),
        "warm_up_rows": WARM_UP_ROWS,
        "most_leading": MOST_LEADING,
        "leading_part": LEADING_PART,
        "image_bytes": len(image),
        "image_checksum": zlib.crc32(image),
        "image_lines": _byte_lines(image),
        "known_answer": device.known_answer(),
        "footprints": footprint_of(device.model.name, has_front_end=device.front_end is not None),
    }


def _byte_lines(content: bytes) -> list[str]:
    return [
        ", ".join(map(str, content[start : start + _BYTES_PER_LINE]))
        for start in range(0, len(content), _BYTES_PER_LINE)
    ]


@cache
def _core_checksum() -> int:
    """Of the whole core, so that it is the same for every learner."""
    return zlib.crc32(b"".join(map(_with_unix_line_ends, sorted(CORE.rglob("*.[ch]")))))


def _with_unix_line_ends(path: Path) -> bytes:
    """Git may check the core out with Windows' line ends, and it is still the same core."""
    return path.read_bytes().replace(b"\r\n", b"\n")
