"""Fills the reference pages from the code, as a hook of MkDocs and an extension of Griffe."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

import rillet
import rillet.compat
from rillet.cli.app import program
from rillet.cli.help import commands
from rillet.evaluation import result, trace
from rillet.evaluation.segments import result as segments
from rillet.learners.registry import NATIVE_LEARNERS
from rillet.model.classifier import Classifier
from rillet.model.model import Model
from rillet.neural import AttenMLP
from rillet.streams.stream import Stream
from rillet.tasks.anomaly.scores import Timeline
from rillet.tasks.regression.scores import SampledRows

HEADER = Path(__file__).parents[1] / "core" / "include" / "rillet.h"

# Users are handed these, and never name them.
RESULTS = (
    *(result.Scores, result.StreamSummary, trace.Trace, Timeline, SampledRows, result.Progress),
    *(segments.SegmentComparison, segments.SegmentRun, segments.SegmentScore),
)


def python_reference() -> Iterator[str]:
    def paths(*classes: type) -> list[str]:
        return [f"{each.__module__}.{each.__name__}" for each in classes]

    public = {f"rillet.{name}": getattr(rillet, name) for name in rillet.__all__}
    classes = {name: each for name, each in public.items() if inspect.isclass(each)}
    native = [f"rillet.{each.__name__}" for each in NATIVE_LEARNERS.values()]
    sections = {
        "Models": paths(Model, Classifier),
        "Learners": [*native, "rillet.neural.AttenMLP"],
        "Functions": [name for name in public if name not in classes],
        "Results": ["rillet.Result", *paths(*RESULTS)],
        "Other classes": paths(Stream),
        "Wrappers": [f"rillet.compat.{name}" for name in rillet.compat.__all__],
        "Errors": [name for name, each in classes.items() if issubclass(each, Exception)],
    }
    placed = {name for names in sections.values() for name in names}
    sections["Other classes"][:0] = [name for name in public if name not in placed]
    for heading, names in sections.items():
        yield f"## {heading}"
        if heading == "Learners":
            yield "Each also takes `budget`, `on_full`, `seed` and `schema`, [as above](#models)."
        for name in names:
            is_built_by_users = heading != "Results" and name not in paths(Stream)
            yield f"::: {name}\n    options: {{merge_init_into_class: {is_built_by_users}}}"


def _with_code(text: str) -> str:
    return re.sub(r"(?<![`\w])--[a-z-]+", r"`\g<0>`", text)


def command_reference() -> Iterator[str]:
    first_with: dict[str, str] = {}
    for name, command in commands(program()):
        context = command.context_class(command)
        description, _, examples = inspect.cleandoc(command.help).partition("\b\n")
        yield f"## {name}"
        yield f"`rillet {name} {' '.join(command.collect_usage_pieces(context))}`"
        yield _with_code(description)
        if examples:
            yield f"```sh\n{examples}\n```"
        for heading, entries in command.sections(context).items():
            listed = "\n\n".join(f"`{form}`\n: {_with_code(text)}" for form, text in entries)
            first = first_with.setdefault(listed, name)
            if first != name and len(entries) > 3:
                listed = f"As for [`{first}`](#{first.replace(' ', '-')})."
            yield f"**{heading}**\n\n{listed}"


def c_reference() -> Iterator[str]:
    yield f"```c\n{HEADER.read_text('utf-8')}```"


def on_page_markdown(markdown: str, **_: Any) -> str:
    parts = {"python": python_reference, "commands": command_reference, "header": c_reference}
    return re.sub(r"<!-- generated: (\w+) -->", lambda m: "\n\n".join(parts[m[1]]()), markdown)


class DeclaredOptions(griffe.Extension):
    """A learner's constructor is made from its declared options, so its source has none."""

    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        models = {
            each.__name__: each for each in (Model, Classifier, AttenMLP, *NATIVE_LEARNERS.values())
        }
        if model := models.get(cls.name):
            keyword = griffe.ParameterKind.keyword_only
            options = (
                griffe.Parameter(name, kind=keyword, default=repr(each.default))
                for name, each in inspect.signature(model).parameters.items()
            )
            parameters = griffe.Parameters(griffe.Parameter("self"), *options)
            cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))
