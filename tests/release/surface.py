"""The public surface, one fact on each line. Run this to add what is new to surface.txt."""

import contextlib
import csv
import dataclasses
import inspect
import io
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import get_args

import pytest

import rillet
from rillet.baselines.table import BASELINES
from rillet.budget import EVENT_KINDS
from rillet.cli import main as command_line
from rillet.cli.app import program
from rillet.deploy.boards import BOARDS
from rillet.deploy.contents import Layout
from rillet.deploy.devices import DEVICES
from rillet.deploy.sources import CORE
from rillet.learners.registry import LEARNERS
from rillet.schema import Kind
from rillet.streams import CATALOGUE
from rillet.study import definition
from rillet.study.records import COLUMNS
from rillet.tasks.classification import METRICS

SNAPSHOT = Path(__file__).with_name("surface.txt")
STORED = Path(__file__).with_name("0.1.0")
ROWS = STORED / "rows.csv"
# What these hold depends on the learner, the data or who won.
OPEN_ENDED = {
    "notations",
    "options",
    "settings",
    "overtaken_by",
    "within_noise",
    "probabilities",
    "user_data",
    "versions",
}


def parameters(name, function):
    yield f"{name}()"
    listed = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, each in enumerate(listed):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        place = "" if stars or each.kind is each.KEYWORD_ONLY else f"{position}: "
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name}({place}{stars}{each.name}{default})"


def members(name, kind, instance=None, shared=()):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    for member in {*dir(instance or kind), *(each.name for each in fields)}:
        if not member.startswith("_") and member not in shared:
            method = inspect.getattr_static(kind, member, None)
            is_method = inspect.isfunction(method) or isinstance(method, classmethod)
            if is_method:
                yield from parameters(f"{name}.{member}", getattr(kind, member))
            else:
                yield f"{name}.{member}"


def python():
    # What all learners have stands once, and so does what they inherit from Exception.
    of_any_model = set(dir(rillet.Braid()))
    yield from members("Model", rillet.Braid, rillet.Braid())
    for module in (rillet, rillet.compat, rillet.neural):
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            if not isinstance(thing, type):
                yield from parameters(name, thing)
            elif issubclass(thing, Exception):
                bases = [base.__name__ for base in thing.__mro__[1:-2]]
                yield from (f"{name} is a {base}" for base in bases)
            else:
                yield from [name] if thing is rillet.Result else parameters(name, thing)
                is_model = hasattr(thing, "learn_one")
                yield from members(name, thing, shared=of_any_model if is_model else ())
    yield from members("rillet.BudgetError", Exception, rillet.BudgetError(""), dir(Exception))
    result = rillet.evaluate(rillet.NaiveBayes(), ROWS)
    segmented = rillet.evaluate_segments("naive-bayes", ROWS)
    given_out = {
        "Stream": rillet.open_stream("sea"),
        "Drift": rillet.open_stream("sea").drifts[0],
        "Feature": rillet.open_stream("sea").schema.features[0],
        "Result.stream": result.stream,
        "Result.trace": result.trace,
        "Result.confusion": result.confusion,
        "Result.per_class[]": result.per_class[0],
        "Segments": segmented,
        "Segments.runs[]": segmented.runs[0],
        "Segments.runs[].segments[]": segmented.runs[0].segments[0],
    }
    for name, instance in given_out.items():
        yield from members(name, type(instance), instance)


def declarations(header):
    """Of a header as clang-format leaves it. Fields have their position; parameters, no name."""
    code = re.sub(r"/\*.*?\*/|\\\n", "", header.read_text("utf-8"), flags=re.S)
    for name, value in re.findall(r"^#define (\w+)(.*)", code, re.M):
        yield f"#define {name} {value.strip()}" if value.startswith(" ") else f"#define {name}"
    for body, name in re.findall(r"typedef enum \{(.*?)\} (\w+);", code, re.S):
        for position, constant in enumerate(body.split(",")):
            yield f"{name}: {constant.strip()}" + ("" if "=" in constant else f" = {position}")
    for body, name in re.findall(r"typedef struct (?:\w+ )?\{(.*?)\} (\w+);", code, re.S):
        yield from (f"{name}[{n}]: {field}" for n, field in enumerate(body.split(";")[:-1]))
    yield from re.findall(r"^extern const [^;]*", code, re.M)
    for function in re.findall(r"^(?!extern|typedef)\w[^;{}#]*\)(?=;)", code, re.M):
        yield re.sub(r"\w+(?=[,)])", "", function)


def c():
    model = rillet.NaiveBayes(schema=rillet.Schema({"f": ["a"]}, classes=["y"], spare_features=1))
    rillet.export(model, "firmware", name="pump")
    yield from declarations(CORE / "include" / "rillet.h")
    # Its values are those of one model.
    for line in declarations(next(Path("firmware").rglob("pump.h"))):
        yield " ".join(line.split()[:2]) if line.startswith("#define") else line


def flags(command=None, name="rillet"):
    command = command or program()
    yield name
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        takes = "" if getattr(each, "is_flag", False) else " ..." if each.multiple else " VALUE"
        default = "" if each.default in (None, False, ()) else f" = {each.default}"
        if each in arguments:
            spellings = [f"{arguments.index(each)}: {each.metavar or each.name.upper()}"]
        else:
            spellings = [*each.opts, *each.secondary_opts]
        for flag in spellings:
            yield f"{name} {flag}{takes}{default}" + " (required)" * each.required
            if each.multiple and each.default:  # Giving it once, or never, works as for any flag.
                yield f"{name} {flag} VALUE = {each.default[0]}"
    for short, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {short}")


def names():
    """What scripts pass as values, or compare results with."""
    tables = {
        "learner": [*LEARNERS, *BASELINES],
        "stream": CATALOGUE,
        "board": BOARDS,
        "device": [device.model for device in DEVICES],
        "layout": get_args(Layout),
        "metric": METRICS,
        "event": EVENT_KINDS,
        "feature kind": get_args(Kind),
        "preset": definition.PRESETS,
    }
    for table in ("Definition", "StreamChoice", "LearnerChoice", "Limits"):
        fields = getattr(definition, table).model_fields
        tables[f"study file {table}"] = [field.alias or key for key, field in fields.items()]
    return (f"{table} {name}" for table, listed in tables.items() for name in listed)


def printed_by(command):
    with contextlib.redirect_stdout(out := io.StringIO()), pytest.raises(SystemExit) as stopped:
        command_line(command.split())
    assert not stopped.value.code, command
    return out.getvalue()


def key_paths(path, value):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in OPEN_ENDED:
                yield from key_paths(f"{path}.{key}", item)


def keys_of(*commands):
    for command in commands:
        name = " ".join(command.split()[: 1 + command.startswith(("study", "streams"))])
        yield from key_paths(f"{name} ", json.loads(printed_by(f"{command} --json")))


def json_keys():
    shutil.copy(ROWS, ".")
    shutil.copy(ROWS, "copy.csv")
    shutil.copy(STORED / "log.rillet", ".")
    shutil.copytree(STORED / "models", ".", dirs_exist_ok=True)
    Path("study.toml").write_text('streams = ["rows.csv"]\nlearners = ["ht"]\nbudgets = ["none"]')
    yield from keys_of(
        "evaluate rows.csv --learner ht --save model.rillet",
        "evaluate rows.csv --learner ht --test copy.csv",
        *(f"inspect {name}.rillet" for name in ("feed", "ht", "arf", "log")),
        "recommend rows.csv --device pico-2 --max-rows 300",
        "recommend rows.csv --budget 1KiB --max-rows 300 --save winner.rillet",
        "evaluate sea --learner naive-bayes --max-rows 250001",
        "segments rows.csv --learner ht",
        "streams list",
        "study run study.toml --out study --dry-run",
        "study run study.toml --out study --jobs 1",
    )
    for command in ("predict rows.csv --model model.rillet", "learn rows.csv --model new.rillet"):
        name, answer = command.split()[0], f"{command} --proba --max-rows"
        yield from (f"{name} csv {c}" for c in next(csv.reader(printed_by(f"{answer} 9").split())))
        last = printed_by(f"{answer} 19 --output jsonl").splitlines()[-1]
        yield from key_paths(f"{name} jsonl ", json.loads(last))
    yield from key_paths("schema ", rillet.Schema(["f"]).to_dict())
    yield from (f"study results {column.name} {column.type}" for column in COLUMNS)


def emulated_keys():
    shutil.copy(ROWS, ".")
    printed_by("evaluate rows.csv --learner naive-bayes --save model.rillet")
    yield from keys_of("emulate model.rillet rows.csv --board cortex-m4f --max-rows 5")


def ablation_keys():
    shutil.copy(ROWS, ".")
    command = "segments rows.csv --max-rows 100 --set epochs=1 --json"
    printed = printed_by(f"{command} --sweep hidden=4 --sweep window=1 --sweep strategy=fifo")
    yield from key_paths("segments .ablation", json.loads(printed)["ablation"])


PARTS = {
    "python": python,
    "c": c,
    "flag": flags,
    "name": names,
    "json": json_keys,
    "board": emulated_keys,
    "neural": ablation_keys,
}


def present(part):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return {f"{part} {' '.join(line.split())}" for line in PARTS[part]()}


def released(part):
    return {line for line in SNAPSHOT.read_text().splitlines() if line.startswith(f"{part} ")}


if __name__ == "__main__":
    lines = [line for part in PARTS for line in sorted(released(part) | present(part))]
    SNAPSHOT.write_text("\n".join(lines) + "\n")
