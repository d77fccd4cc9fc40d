"""The flags that several commands have, each declared once."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass, replace
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from rillet.budget import DEFAULT_BUDGET
from rillet.catalogue import FORMS, STREAM_LEARNERS, learner_spec
from rillet.cli import output
from rillet.cli.help import CHOOSING, COST, LABELS, OUTPUT, READING, RECORDINGS
from rillet.cli.output_files import is_same_file
from rillet.errors import OptionError
from rillet.formats import ReadOptions
from rillet.limits import MAX_DELAY
from rillet.model.model import Model, runner_of
from rillet.rows.columns import Columns
from rillet.streams.matching import refuse
from rillet.streams.opening import open_reader
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import TASKS

_WORDS = {"none": None, "null": None, "true": True, "false": False}


class Policy(StrEnum):
    ADAPT = "adapt"
    FREEZE = "freeze"


TaskName = StrEnum("TaskName", list(TASKS))  # type: ignore[misc]


class LabelSource(StrEnum):
    FILE = "file"
    FOLDER = "folder"


DEFAULT_LEARNER_HELP = "braid, braid-regressor or anomaly-detector, by the task"
SOURCE_HELP = (
    "The rows: a CSV, JSON Lines, ARFF, Parquet, xlsx or WAV file, a folder of them, - for "
    "standard input, or a name from `rillet streams list`."
)
Source = Annotated[str, typer.Argument(metavar="STREAM", help=SOURCE_HELP)]
MaxRows = Annotated[
    int | None,
    typer.Option(
        "--max-rows",
        metavar="N",
        min=1,
        help="Stop after N labelled rows.",
        rich_help_panel=READING,
    ),
]
Delay = Annotated[
    int,
    typer.Option(
        "--delay",
        metavar="N",
        min=0,
        max=MAX_DELAY,
        help="Hold each label back until N more rows have been predicted.",
        rich_help_panel=LABELS,
    ),
]
StreamSeed = Annotated[
    int,
    typer.Option(
        "--stream-seed",
        metavar="N",
        min=0,
        help="The seed of a generated stream.",
        rich_help_panel=READING,
    ),
]
DataFolder = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="FOLDER",
        file_okay=False,
        help="Where the public streams are kept.  [default: $RILLET_DATA, or the user's cache]",
    ),
]
Learners = Annotated[
    list[str] | None,
    typer.Option(
        "--learner",
        metavar="NAME",
        help=(
            f"The learner: {', '.join(STREAM_LEARNERS)}. The manual describes each. Other "
            f"people's are named {FORMS}. Repeat it to compare several.  [default: "
            f"{DEFAULT_LEARNER_HELP}]"
        ),
        rich_help_panel=CHOOSING,
    ),
]
Budgets = Annotated[
    list[str] | None,
    typer.Option(
        "--budget",
        metavar="SIZE",
        help=(
            "The most memory that a model may use, such as 8192, 32KiB, 1.5MiB or none. Repeat "
            f"it to compare several.  [default: {DEFAULT_BUDGET}, but 8MiB for attenmlp and "
            "River's detectors]"
        ),
        rich_help_panel=CHOOSING,
    ),
]
WHEN_FULL_HELP = "What a full model does: forget what is least useful, or stop learning."
WhenFull = Annotated[
    Policy, typer.Option("--on-full", help=WHEN_FULL_HELP, rich_help_panel=CHOOSING)
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set an option, such as n_trees=5 or coverage=0.95, in every learner that has it. "
        "arf.n_trees=5 sets it in one, and overrides that. Repeatable.",
        rich_help_panel=CHOOSING,
    ),
]
ModelFile = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL", readable=False, help="A model file, as --save or model.save writes it."
    ),
]
Seed = Annotated[
    int,
    typer.Option(
        "--seed",
        metavar="N",
        min=0,
        help="The seed of the learners' random numbers.",
        rich_help_panel=CHOOSING,
    ),
]
ONE_SEED = [1]
Seeds = Annotated[
    list[int],
    typer.Option(
        "--seed",
        metavar="N",
        min=0,
        help="The seed of the learners' random numbers. Repeat it to see how much the scores vary.",
        rich_help_panel=CHOOSING,
    ),
]
Normal = Annotated[
    bool,
    typer.Option(
        "--normal",
        help="Tell an anomaly detector that all the rows to be learned are normal running, so "
        "that it learns even a new mode at once.",
    ),
]
Export = Annotated[
    Path | None,
    typer.Option(
        "--export",
        metavar="FOLDER",
        help="Write each table as CSV and LaTeX, and each figure as PDF and SVG.",
        rich_help_panel=OUTPUT,
    ),
]
Watts = Annotated[
    float,
    typer.Option(
        "--watts",
        metavar="W",
        help="The power that one busy core draws. It is used where energy cannot be measured.",
        rich_help_panel=COST,
    ),
]
Report = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE.html",
        help="Write a report with charts, as one page that needs no network.",
        rich_help_panel=OUTPUT,
    ),
]
AsJson = Annotated[
    bool,
    typer.Option(
        "--json", help="Print one JSON object in place of the table.", rich_help_panel=OUTPUT
    ),
]
Save = Annotated[
    Path | None,
    typer.Option(
        "--save",
        metavar="MODEL",
        help="Save the trained model to this file.",
        rich_help_panel=OUTPUT,
    ),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force",
        help="Overwrite a file even if that would lose your own work.",
        rich_help_panel=OUTPUT,
    ),
]


@dataclass(frozen=True, kw_only=True)
class StreamFlags:
    """How to read a stream."""

    task: Annotated[
        TaskName | None,
        typer.Option(
            "--task",
            case_sensitive=False,
            help="What to predict: a class, a number, or whether a row is an anomaly. Anomalies "
            "need no label.  [default: that of the model or learner, or else classification]",
            rich_help_panel=CHOOSING,
        ),
    ] = None
    target: Annotated[
        str | None,
        typer.Option(
            "--target",
            metavar="COLUMN",
            help="The column that holds the label. For anomalies it only scores the run.  "
            "[default: the last one, or for anomalies none]",
            rich_help_panel=READING,
        ),
    ] = None
    no_header: Annotated[
        bool,
        typer.Option(
            "--no-header",
            help="The first row is data. The columns are then named x0, x1 and so on.",
            rich_help_panel=READING,
        ),
    ] = False
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            "--ignore",
            metavar="COLUMN",
            help="Leave out a column, such as an ID. Repeatable.",
            rich_help_panel=READING,
        ),
    ] = None
    nominal: Annotated[
        list[str] | None,
        typer.Option(
            "--nominal",
            metavar="COLUMN",
            help="Read a column as categories, even if they look like numbers. Repeatable.",
            rich_help_panel=READING,
        ),
    ] = None
    text: Annotated[
        list[str] | None,
        typer.Option(
            "--text",
            metavar="COLUMN",
            help="Read a column as words, even if it does not look like free text. Repeatable.",
            rich_help_panel=READING,
        ),
    ] = None
    weight: Annotated[
        str | None,
        typer.Option(
            "--weight",
            metavar="COLUMN",
            help="The column that says how much each row counts in learning.",
            rich_help_panel=READING,
        ),
    ] = None
    schema: Annotated[
        Path | None,
        typer.Option(
            "--schema",
            metavar="FILE.json",
            help="A file that lists the features, their kinds and the classes.",
            rich_help_panel=READING,
        ),
    ] = None
    stream_seed: StreamSeed = 1
    window: Annotated[
        str | None,
        typer.Option(
            "--window",
            metavar="N",
            help="Read the rows as a signal's samples, and learn from windows of N of them: a "
            "power of two from 16 to 4096. Scores and counts of rows are then of windows. "
            "recommend also takes auto.",
            rich_help_panel=RECORDINGS,
        ),
    ] = None
    hop: Annotated[
        int | None,
        typer.Option(
            "--hop",
            metavar="N",
            min=1,
            help="Start a window every N samples.  [default: half the window]",
            rich_help_panel=RECORDINGS,
        ),
    ] = None
    recording: Annotated[
        str | None,
        typer.Option(
            "--recording",
            metavar="COLUMN",
            help="The column that says which recording a sample is from. No window spans two. It "
            "is not used as a feature.",
            rich_help_panel=RECORDINGS,
        ),
    ] = None
    label_from: Annotated[
        LabelSource | None,
        typer.Option(
            "--label-from",
            case_sensitive=False,
            help="Take the label from each file's name, up to its first dot, or from its "
            "folder's name.",
            rich_help_panel=RECORDINGS,
        ),
    ] = None

    @property
    def chooses_window(self) -> bool:
        return str(self.window).strip().lower() == "auto"

    def columns(self, keep: list[str] | None = None, **more: str | None) -> Columns:
        if self.chooses_window:
            raise OptionError(
                "Only rillet recommend can choose the window. Run it, or give a power of two."
            )
        names = ("target", "ignore", "nominal", "text", "weight", "hop", "recording", "label_from")
        roles: dict[str, Any] = {name: getattr(self, name) for name in names}
        roles |= more | {"window": None if self.window is None else scalar(self.window)}
        return Columns.given(header=not self.no_header, keep=keep, schema=self.schema, **roles)

    def task_for(self, learners: Sequence[str] | None = None) -> Task:
        """Raises OptionError unless all these learners have it."""
        given = TASKS[self.task] if self.task else None
        specs = [learner_spec(name, given) for name in learners or ()]
        task = given or (specs[0].task if specs else CLASSIFICATION)
        for spec in specs:
            learner_spec(spec.name, task)
        return task

    def check_model(self, model: Model, path: Path) -> None:
        if self.task not in (None, model.task):
            goal = runner_of(model).task.goal
            refuse(iter([(f"--task {self.task}", f"is made to {goal}")]), str(path))

    def open(
        self,
        source: str,
        max_rows: int | None,
        task: Task = CLASSIFICATION,
        *,
        to_resume: bool = False,
        has_test: bool = False,
        **more: str | None,
    ) -> Reader:
        """To score the rows, and perhaps ``to_resume`` after them later."""
        options = ReadOptions(self.columns(None, **more), max_rows=max_rows, task=task)
        if has_test and not task.needs_labels:  # Normal running is often recorded without labels.
            stored, columns = Columns(target=self.target), replace(options.columns, target=None)
            options = replace(options, stored=stored, columns=columns)
        reader = open_reader(source, options, self.stream_seed)
        reader.leaves_trail = to_resume
        return reader


@dataclass(frozen=True, kw_only=True)
class ProtocolFlags:
    """When labels arrive, and which rows are held out."""

    test: Annotated[
        str | None,
        typer.Option(
            "--test",
            metavar="STREAM",
            help="After learning, also score the model on this stream, which it does not learn.",
            rich_help_panel=LABELS,
        ),
    ] = None
    holdout_by: Annotated[
        str | None,
        typer.Option(
            "--holdout-by",
            metavar="COLUMN",
            help="Hold out a fifth of the people, machines or other groups that this column "
            "names, and score the model on those. --seed chooses them. The column is not "
            "used as a feature. For a folder, recording and folder stand for its files and "
            "subfolders.",
            rich_help_panel=LABELS,
        ),
    ] = None
    delay: Delay = 0
    time: Annotated[
        str | None,
        typer.Option(
            "--time",
            metavar="COLUMN",
            help="The column that says when each row came. It goes with --label-time.",
            rich_help_panel=LABELS,
        ),
    ] = None
    label_time: Annotated[
        str | None,
        typer.Option(
            "--label-time",
            metavar="COLUMN",
            help="The column that says when each label became known. The row is learned only "
            "then. The column is not used as a feature.",
            rich_help_panel=LABELS,
        ),
    ] = None

    def roles(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("holdout_by", "time", "label_time")}

    def check(self, source: str) -> None:
        """Before any stream is read."""
        if source == self.test == "-":
            raise OptionError("The stream and --test cannot both be standard input. Name a file.")
        if self.test is not None and (source == self.test or is_same_file(Path(self.test), source)):
            output.warn(f"--test {self.test} is the stream itself, so its rows are not new ones.")


def none_unless_given(context: typer.Context, option: typer.CallbackParam, value: Any) -> Any:
    """The callback of an option whose declared default holds only for classification."""
    source = context.get_parameter_source(str(option.name))
    return None if source is None or source.name == "DEFAULT" else value


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each keyword that is a dataclass, in that keyword's place."""
    signature = inspect.signature(command)
    groups = {
        name: inspect.signature(each.annotation).parameters
        for name, each in signature.parameters.items()
        if isinstance(each.annotation, type) and is_dataclass(each.annotation)
    }
    parameters = [
        each
        for name, own in signature.parameters.items()
        for each in (groups[name].values() if name in groups else [own])
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, flags in groups.items():
            given[name] = signature.parameters[name].annotation(**{f: given.pop(f) for f in flags})
        command(**given)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def scalar(text: str) -> object:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
