"""A study file, read and checked."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from rillet.budget import OnFull, parse_budget, parse_size
from rillet.errors import OptionError, RilletError
from rillet.limits import MAX_DELAY
from rillet.tasks.registry import task_named

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}

_DURATION = re.compile(r"(\d+(?:\.\d*)?)\s*(s|sec|second|m|min|minute|h|hour|d|day|)s?")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_LEAST_MEMORY = 10**7


def _is_none(given: object) -> bool:
    return str(given).strip().lower() == "none"


def _seconds(given: object) -> float | None:
    if _is_none(given):
        return None
    match = _DURATION.fullmatch(str(given).strip().lower())
    if not match or not float(match[1]) or str(given).lower().endswith("ms"):
        raise ValueError(f'{given!r} is not a time. Give one such as "90s", "30min" or "12h".')
    return float(match[1]) * _SECONDS[match[2][:1]]


def _memory(given: object) -> int | None:
    if _is_none(given):
        return None
    if (size := parse_size(given) or 0) < _LEAST_MEMORY:
        raise ValueError(f'{given!r} is not a size that a process fits in. Give one such as "3GB".')
    return size


def _task(given: object) -> str:
    return task_named(given).name


def _table_with(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: given if isinstance(given, dict) else {key: given})


T = TypeVar("T")
# A lone value is a list of one.
Listed = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
]
_once_each = AfterValidator(lambda values: list(dict.fromkeys(values)))
Budgets = Annotated[Listed[Annotated[int | None, BeforeValidator(parse_budget)]], _once_each]
Policy = Annotated[OnFull, BeforeValidator(lambda given: str(given).strip().lower())]
Policies = Annotated[Listed[Policy], _once_each]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class DriftChoice(_Table):
    row: Count
    width: Count = 1


class StreamChoice(_Table):
    source: str
    name: str | None = None
    max_rows: Count | None = None
    seed: Seed = 1
    target: str | None = None
    header: bool = True
    ignore: Listed[str] = []
    nominal: Listed[str] = []
    text: Listed[str] = []
    weight: str | None = None
    window: int | None = None
    hop: int | None = None
    recording: str | None = None
    label_from: str | None = None
    schema_file: str | None = Field(None, alias="schema")
    drifts: Listed[Annotated[DriftChoice, _table_with("row")]] = []


class LearnerChoice(_Table):
    name: str
    label: Annotated[str, Field(pattern=r"\S")] | None = None
    options: dict[str, Any] = {}
    budgets: Budgets | None = None
    policies: Policies | None = None


class Limits(_Table):
    time: Annotated[float | None, BeforeValidator(_seconds)] = None
    memory: Annotated[int | None, BeforeValidator(_memory)] = None


class Definition(_Table):
    task: Annotated[str | None, BeforeValidator(_task)] = None
    streams: Listed[Annotated[StreamChoice, _table_with("source")]]
    learners: Listed[Annotated[LearnerChoice, _table_with("name")]]
    budgets: Budgets = [128 * 1024, None]
    policies: Policies = ["freeze", "adapt"]
    delay: Annotated[int, Field(ge=0, le=MAX_DELAY)] = 0
    options: dict[str, Any] = {}
    configurations: Annotated[int, Field(ge=1, le=10_000)] = 20
    # A lone number is refused here, since it could be a seed or a count of seeds.
    seeds: Annotated[list[Seed], Field(min_length=1), _once_each] = [1]
    max_rows: Count | None = None
    sweep_rows: Count | None = None
    reuse_traces: bool = True
    limits: Limits = Limits()


_INNER_TABLES: dict[str, type[_Table]] = {
    "streams": StreamChoice,
    "learners": LearnerChoice,
    "limits": Limits,
    "drifts": DriftChoice,
}


def locate(study: str) -> Path:
    """The file of a study, which may be a preset's."""
    if (path := Path(study).expanduser()).is_file():
        return path
    if study.lower() in PRESETS:
        return PRESETS[study.lower()]
    raise OptionError(f"{study} is neither a file nor a preset. The presets: {', '.join(PRESETS)}.")


def read_definition(path: Path) -> Definition:
    try:
        return Definition.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better thing to say.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise OptionError(f"{path}: {_explained(first)}") from None
    except UnicodeDecodeError:
        raise OptionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise OptionError(
            f'{path} is not TOML: {error}. Text goes in quotes, as in budgets = ["32KiB"] or '
            '[options."river:ht"].'
        ) from None
    except OSError as error:
        raise OptionError(f"{path} cannot be read: {error.strerror}.") from None


@contextmanager
def blaming(file: Path, key: str) -> Iterator[None]:
    try:
        yield
    except RilletError as error:
        # The keys of a study file are named after the flags that the readers' messages give.
        words = re.sub(r"--(target|ignore|nominal|text|weight|schema)\b", r"the key \1", str(error))
        words = re.sub(r"--task (\w+)", r'task = "\1"', words)
        words = words.replace("--no-header", "header = false")
        raise OptionError(f"{file}: {key}{words}") from error


def refuse_repeats(file: Path, key: str, names: Sequence[str], remedy: str) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise OptionError(f"{file}: {key} has {name} {count} times. {remedy}")


def _explained(error: ErrorDetails) -> str:
    place = error["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    if error["type"] != "extra_forbidden":
        with suppress(ValueError):  # Python refuses to write a number of thousands of digits.
            return f"{key}: {error['msg']}. It is {error['input']!r}."
        return f"{key}: {error['msg']}."
    inner = [part for part in place[:-1] if isinstance(part, str)]
    table = _INNER_TABLES[inner[-1]] if inner else Definition
    known = [field.alias or name for name, field in table.model_fields.items()]
    if place[-1] in Definition.model_fields and place[-1] != "options":
        hint = "Move it above the first [table]. "
    else:
        close = get_close_matches(str(place[-1]).lower(), known, n=1)
        hint = f"Did you mean {close[0]}? " if close else ""
    return f"{key} is not a key. {hint}The keys there are {', '.join(known)}."
