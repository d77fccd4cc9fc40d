"""The commands on a model file: ``inspect`` and ``extend``."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from rillet.cli import flags, output
from rillet.cli.output import print_json
from rillet.cli.output_files import check_model_output
from rillet.errors import OptionError
from rillet.files import expanded, sole_writer
from rillet.learners.anatomy import describe_model
from rillet.learners.loading import exported_file, load, read_model
from rillet.model.container import version_for
from rillet.model.model import save_model
from rillet.report.inspection import inspection_lines
from rillet.rows.cells import canonical, is_number, to_number
from rillet.text import counted


def inspect(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL",
            readable=False,
            help="A model file or, with --like, a copy of a device's flash.",
        ),
    ],
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="EXPORT",
            readable=False,
            help="The exported folder or model that the device started from.",
        ),
    ] = None,
    max_leaves: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            help="Show at most N leaves of a tree, and sum up the least used branches.",
        ),
    ] = 40,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object, with nothing left out.")
    ] = False,
) -> None:
    """Show what a model file holds.

    That is its learner, rows, features and classes, what its bytes are used for, and the rules of
    a single tree.

    \b
    rillet inspect pump.rillet
    """
    model, release = read_model(exported_file(like) if like else path)
    if like:
        model = load(path, like=model)
    facts = {"format_version": version_for(model.schema), "release": release} | describe_model(
        model
    )
    if as_json:
        print_json(facts)
    else:
        print(*inspection_lines(facts, max_leaves), sep="\n", flush=True)


def extend(
    path: flags.ModelFile,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="NAME", help="A class to add. Repeatable."),
    ] = None,
    categories: Annotated[
        list[str] | None,
        typer.Option(
            "--category", metavar="COLUMN=NAME", help="A category to add to a column. Repeatable."
        ),
    ] = None,
) -> None:
    """Add classes or categories to a model file.

    The model keeps what it has learned, and the numbers by which firmware knows the old names
    stay the same. This works even if the model's schema fixed its list of classes.

    \b
    rillet extend pump.rillet --class dry --category valve=ajar
    """
    if not classes and not categories:
        raise OptionError(
            "There is nothing to append. Give --class NAME or --category COLUMN=NAME."
        )
    load(path)  # A wrong name should leave no lock behind.
    check_model_output("MODEL", file := expanded(path), [])
    with sole_writer(file):
        model = load(path)
        features = [each.name for each in model.schema.features] if model.schema else []
        labels = [_typed_like(model.classes, text) for text in classes or ()]
        model.extend(labels, _by_feature(categories or (), features))
        save_model(model, path, has_lock=True)
    if classes:
        output.tell(f"{path} now has {counted(len(model.classes), 'class', 'classes')}.")
    else:
        output.tell(f"{path} now has {', '.join(categories or ())}.")


def _typed_like(known: Sequence[Hashable], text: str) -> Hashable:
    """Among labels that are numbers, so is a new one."""
    if not known or any(isinstance(each, str) for each in known) or not is_number(text):
        return text
    number = to_number(text)
    label = int(number) if number.is_integer() else number
    return label if canonical(label) == canonical(text) else text


def _by_feature(pairs: Sequence[str], features: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in pairs:
        if "=" not in pair:
            raise OptionError(f"--category {pair!r} names no column. Give COLUMN=NAME.")
        # Either name may have an equals sign of its own.
        named = [name for name in features if pair.startswith(f"{name}=")]
        feature = max(named, key=len, default=pair.partition("=")[0])
        found.setdefault(feature, []).append(pair[len(feature) + 1 :])
    return found
