"""Writing an export all at once, over nothing but the unchanged files of an earlier one."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from rillet.errors import OptionError
from rillet.files import keep_private, rename, write_aside

MANIFEST = ".rillet-export.json"

_FOREIGN = "is in the way, and is not a file that an export wrote"


def write_folder(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    force: bool = False,
    private_as: Path | None = None,
    manifest: str = MANIFEST,
) -> None:
    """Make `folder` hold `files`, by relative path. Any failure leaves it as it was.

    `force` also replaces files that were edited or are foreign. `private_as` is the model's file.
    Exports with different names for their `manifest` can share a folder.
    """
    checksums = {name: _checksum(files[name]) for name in sorted(files)}
    listing = {manifest: (json.dumps({"sha256": checksums}, indent=2) + "\n").encode()}
    with _writing(folder):
        earlier = _read_manifest(folder / manifest)
        found = _own_files(folder, earlier, checksums, force=force)
        changed = {name: files[name] for name in files if found.get(name) != checksums[name]}
        stale = sorted(found.keys() - files.keys())
        # In this order, a manifest owns every file even if the process is killed midway.
        _swap(folder, changed | listing if earlier else listing | changed, stale, private_as)
        for name in files.keys() - changed.keys():
            keep_private(folder / name, private_as)


def check_folder(folder: Path, names: Iterable[str], *, force: bool, manifest: str) -> None:
    """Refuse now what `write_folder` would refuse for files of these names."""
    with _writing(folder):
        _own_files(folder, _read_manifest(folder / manifest), dict.fromkeys(names, ""), force=force)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        _check_is_folder(folder)
        yield
    except OSError as error:
        raise OptionError(
            f"{folder} could not be written ({error.strerror or error}). Name another folder."
        ) from error


def recorded_checksum(path: Path) -> str | None:
    """None unless the file is one of an export's own, at the top of its folder."""
    with suppress(OptionError, OSError):
        return _read_manifest(path.with_name(MANIFEST)).get(path.name)
    return None


def is_edited(path: Path) -> bool:
    return recorded_checksum(path) not in (None, _checksum(path.read_bytes()))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _refusal(path: Path, problem: str, way_out: str = "Move it away") -> OptionError:
    return OptionError(
        f"{path} {problem}, so nothing was exported. {way_out}, or export to another folder."
    )


def _check_is_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise _refusal(nearest, "is not a folder")


def _read_manifest(path: Path) -> dict[str, str]:
    if not os.path.lexists(path):
        return {}
    if path.is_file() and not path.is_symlink():
        with suppress(ValueError, RecursionError):
            match json.loads(path.read_bytes()):
                case {"sha256": dict(checksums)} if all(map(_lies_inside, checksums)):
                    return checksums
    raise _refusal(path, "is not the list of files that an export writes")


def _lies_inside(name: str) -> bool:
    return not {"", ".", ".."} & set(name.split("/")) and not set(name) & set("\\:\0")


def _own_files(
    folder: Path, earlier: Mapping[str, str], wanted: Mapping[str, str], *, force: bool
) -> dict[str, str]:
    """The checksums of the earlier export's files. Refuses whatever else is in the way."""
    found = {}
    for name in sorted({*earlier, *wanted}):
        for parent in reversed(PurePosixPath(name).parents[:-1]):
            path = folder / parent
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                raise _refusal(path, "is a link or a file where the export has a folder")
        path = folder / name
        if not os.path.lexists(path):
            continue
        if path.is_symlink() or not path.is_file():
            raise _refusal(path, _FOREIGN)
        found[name] = _checksum(path.read_bytes())
        # A file may be new already, if the process that was replacing it was killed.
        if earlier and found[name] in (earlier.get(name), wanted.get(name)):
            continue
        if not force:
            problem = "has been edited since it was exported" if name in earlier else _FOREIGN
            raise _refusal(path, problem, "Move it away, give --force")
        if name not in wanted:  # It is in nobody's way.
            del found[name]
    return found


def _swap(
    folder: Path, changed: Mapping[str, bytes], stale: list[str], private_as: Path | None
) -> None:
    """Write everything aside first, so that only renaming is left, which can be undone."""
    with ExitStack() as undo:
        _make_folders(folder, undo)
        aside = Path(tempfile.mkdtemp(prefix=".rillet-", suffix=".tmp", dir=folder))
        undo.callback(shutil.rmtree, aside, ignore_errors=True)
        for number, (name, content) in enumerate(changed.items()):
            write_aside(aside / f"new{number}", [content], folder / name, private_as)
        for number, name in enumerate(stale):
            _move(folder / name, aside / f"stale{number}", undo)
        for number, name in enumerate(changed):
            path = folder / name
            _make_folders(path.parent, undo)
            if path.exists():
                _move(path, aside / f"old{number}", undo)
            _move(aside / f"new{number}", path, undo)
        undo.pop_all()
    shutil.rmtree(aside, ignore_errors=True)
    for name in stale:
        with suppress(OSError):  # Raised by the first folder that is not empty.
            for parent in PurePosixPath(name).parents[:-1]:
                (folder / parent).rmdir()


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for path in reversed((folder, *folder.parents)):
        if not path.exists():
            path.mkdir()
            undo.callback(path.rmdir)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    rename(source, target)
    undo.callback(rename, target, source)
