"""What a command may ask of a learner's name, whoever made the learner."""

import ast
import hashlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from rillet.budget import DEFAULT_BUDGET, OnFull, parse_budget
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION

# Stands among the option names of a class that takes any keyword.
ANY_OPTION = "**"


@dataclass(frozen=True)
class Plan:
    """One learner at one budget, before its stream is known."""

    learner: str
    options: dict[str, Any]
    seed: int
    budget_bytes: int | None
    on_full: OnFull = "adapt"


class LearnerSpec(ABC):
    """An entry of the catalogue.

    Attributes
    ----------
    takes_budget
        Whether it can keep to a budget itself. If not, it is frozen once it passes one.
    is_retrained
        Whether it starts afresh on each segment, and so cannot learn row by row.
    is_native
        Whether it keeps every promise, and runs on devices.
    """

    name: str
    task: Task = CLASSIFICATION
    default_budget = parse_budget(DEFAULT_BUDGET)
    takes_budget = is_retrained = is_native = False

    @abstractmethod
    def option_names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def build(self, plan: Plan, reader: Reader) -> Any:
        """A new model for this stream: one that `as_runner` takes."""

    def version(self) -> str:
        """Changes whenever the learner's results may, even if no release's number does."""
        return source_hash(type(self))

    def settings(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options of a run, as far as they are known before it starts."""
        return dict(options)

    def ignores_budget(self, options: dict[str, Any]) -> bool:
        """Whether it is the unbounded model until it first runs full."""
        return not self.takes_budget


def source_hash(kind: type) -> str:
    """Covers the class's module, and the modules that it imports from the same project.

    A project is an installed package, or else the folder from which the module was imported.
    """
    top = kind.__module__.partition(".")[0]
    if not (file := getattr(sys.modules[kind.__module__], "__file__", None)):
        return "unknown"
    root = Path(file).parents[kind.__module__.count(".") + (Path(file).stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")
    sources, waiting = dict[str, bytes](), [kind.__module__]
    while waiting:
        name = waiting.pop()
        if name in sources or (installed and name.partition(".")[0] != top):
            continue
        if path := _file_of(name, root):
            sources[name] = path.read_bytes()
            waiting += filter(None, [name.rpartition(".")[0]])
            if path.suffix == ".py":
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                waiting += _imported(sources[name], package)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


def _file_of(module: str, root: Path) -> Path | None:
    *packages, last = module.split(".")
    spec = PathFinder.find_spec(last, [str(root.joinpath(*packages))])
    return Path(spec.origin) if spec and spec.origin else None


def _imported(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # A relative import that leads nowhere.
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
