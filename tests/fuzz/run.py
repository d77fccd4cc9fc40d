"""Fuzz one of rillet's readers with Atheris, which is guided by coverage.

    pip install atheris
    python tests/fuzz/run.py csv --seconds 600     # targets.py lists the others
    python tests/fuzz/run.py csv --replay build/fuzz/csv/finding-1a2b3c4d

The corpus and the shortest input for each kind of failure are kept in build/fuzz/TARGET. A crash,
a hang or 4 GiB of memory ends the run. Under ASan and UBSan, with the C core's coverage too:

    export CC=clang CFLAGS="-O1 -g -fsanitize=address,undefined,fuzzer-no-link \\
        -fno-sanitize-recover=all -fsanitize-ignorelist=$PWD/tests/fuzz/unchecked.txt"
    pip install . --no-deps -t build/sanitized -C cmake.build-type=None -C install.strip=false
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \\
        LD_PRELOAD=$(python -c "import atheris; print(atheris.path())")/asan_with_fuzzer.so \\
        python tests/fuzz/run.py csv --extensions build/sanitized/rillet/_native
"""

import argparse
import importlib
import os
import random
import sys
import traceback
import zlib
from importlib.machinery import PathFinder
from pathlib import Path

import atheris

TESTS = Path(__file__).resolve().parents[1]


class Checkout:
    """Finds this checkout's sources, since Atheris cannot instrument an editable install."""

    def __init__(self, extensions):
        self._extensions = extensions

    def find_spec(self, name, path, target=None):
        if name in ("rillet._native.avx2", "rillet._native.baseline"):
            return self._extensions and PathFinder.find_spec(name, [self._extensions])
        if name.partition(".")[0] == "rillet":
            return PathFinder.find_spec(name, path or [str(TESTS.parent / "src")])
        return None


def record(error, data, folder):
    """Failures of one type at one line of the project are of one kind."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [each for each in frames if each.filename.startswith(str(TESTS.parent))]
    last = [each for each in last if "site-packages" not in each.filename][-1]
    kind = f"{type(error).__name__} in {Path(last.filename).name}, line {last.lineno}"
    path = folder / f"finding-{zlib.crc32(kind.encode()):08x}"
    if not path.exists():
        print(f"FINDING {path}: {kind}: {error!s:.200}", file=sys.stderr)
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("target")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--folder", type=Path, default=TESTS.parent / "build" / "fuzz")
    parser.add_argument("--extensions")
    parser.add_argument("--replay", type=Path)
    given = parser.parse_args()

    os.environ["RILLET_POWERCAP"] = os.devnull
    sys.path[0] = str(TESTS)
    sys.meta_path.insert(0, Checkout(given.extensions))
    with atheris.instrument_imports(include=["rillet", "fuzz"]):
        importlib.import_module("rillet.cli.app").program()
        for module in ("formats.parquet", "formats.xlsx"):
            importlib.import_module(f"rillet.{module}")  # These load only when they are used.
        from fuzz.mutating import WORDS
        from fuzz.targets import TARGETS, Target

        if given.target not in TARGETS:
            parser.error(f"the targets are {', '.join(TARGETS)}")
        target = Target(given.target)

    folder = given.folder / given.target
    for part in ("corpus", "scratch"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    if given.replay:
        target.run(given.replay.read_bytes(), folder / "scratch")
        return
    for number, seed in enumerate(target.seeds(random.Random(0))):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))

    def run(data):
        try:
            target.run(data, folder / "scratch")
        except Exception as error:
            record(error, data, folder)

    flags = {"max_total_time": given.seconds, "max_len": 2048, "timeout": 120, "rss_limit_mb": 4096}
    flags |= {"dict": folder / "words", "artifact_prefix": f"{folder}/", "print_final_stats": 1}
    flags |= {"len_control": 0}
    arguments = [f"-{name}={value}" for name, value in flags.items()]
    atheris.Setup([sys.argv[0], *arguments, str(folder / "corpus")], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
