"""The commands on a model file: ``inspect``, ``extend`` and ``rollback``."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from rillet.cli import flags, output
from rillet.cli.output import print_json
from rillet.cli.output_files import OutputFiles, check_model_output
from rillet.errors import OptionError
from rillet.files import expanded, naming_model_file, sole_writer
from rillet.learners.anatomy import describe_model
from rillet.learners.loading import exported_file, load, read_model
from rillet.model.container import version_for
from rillet.model.model import Model, runner_of, save_model
from rillet.report.health import checkpoint_lines
from rillet.report.inspection import inspection_lines
from rillet.rows.cells import canonical, is_number, to_number
from rillet.serving.health import Health, health_facts
from rillet.serving.rollback import KeptCheckpoints, roll_back
from rillet.tasks.classification.label_checks import loosely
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
    report: flags.Report = None,
    force: flags.Force = False,
) -> None:
    """Show what a model file holds.

    That is its learner, rows, features and classes, what its bytes are used for, how it has done
    in rillet learn, and the rules of a single tree.

    \b
    rillet inspect pump.rillet
    """
    files = OutputFiles([path], report=report, force=force)
    model, release = read_model(exported_file(like) if like else path)
    if like:
        model = load(path, like=model)
    facts = {"format_version": version_for(runner_of(model).snapshot()), "release": release}
    with naming_model_file(path, "read", ""):
        facts |= describe_model(model) | {"health": health_facts(model)}
    if report:
        from rillet.report.model_page import render_model

        files.write_page(render_model(path.name, facts, [*inspection_lines(facts, max_leaves)]))
    if as_json:
        print_json(facts)
    else:
        print(*inspection_lines(facts, max_leaves), sep="\n", flush=True)


def rollback(
    path: flags.ModelFile,
    to: Annotated[
        int | None,
        typer.Option(
            metavar="ROWS",
            min=0,
            help="Go to the latest checkpoint that had learned at most so many rows.  "
            "[default: one checkpoint back]",
        ),
    ] = None,
    lists: Annotated[
        bool, typer.Option("--list", help="Show the checkpoints, and change nothing.")
    ] = False,
    replay: Annotated[
        bool,
        typer.Option(
            "--replay",
            help="Also go back in the stream, so that the rows since are read again. Give this "
            "if you have corrected them.",
        ),
    ] = False,
) -> None:
    """Go back to an earlier checkpoint, as after a burst of bad labels.

    It needs rillet learn --keep-checkpoints. The rows since then stay read, and so are not learned
    again. The state that is left is kept too.

    \b
    rillet rollback orders.rillet --list
    rillet rollback orders.rillet --to 12000
    """
    file = expanded(path)
    if lists:
        kept = KeptCheckpoints(load(path), file)
        states = [(kept.folder / each.name, "undone" * each.is_undone) for each in kept.present()]
        print(
            *checkpoint_lines([_checkpoint_facts(*each) for each in (*states, (file, "now"))]),
            sep="\n",
        )
        return
    check_model_output("MODEL", file, [])
    with sole_writer(file):
        model = load(path)
        earlier, rows_read = roll_back(model, file, to, replays=replay)
    place = (
        f"It goes on after row {rows_read:,} of its stream."
        if replay
        else "The rows since then stay read, and are not learned again."
    )
    output.tell(
        f"{path} is back at {counted(earlier.rows_learned, 'row')} learned, from "
        f"{model.rows_learned:,}. {place} To undo this, give --to {model.rows_learned}."
    )


def _checkpoint_facts(file: Path, remark: str) -> dict[str, Any]:
    model = load(file)
    counts = {"rows_learned": model.rows_learned, "rows_read": model.rows_read}
    return Health(model).status() | counts | {"remark": remark}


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
        added = _by_feature(categories or (), features)
        _refuse_lookalikes("--class", classes or (), model.classes)
        for feature, names in added.items():
            _refuse_lookalikes("--category", names, _categories_of(model, feature))
        model.extend(labels, added)
        save_model(model, path, has_lock=True)
    if classes:
        output.tell(f"{path} now has {counted(len(model.classes), 'class', 'classes')}.")
    else:
        output.tell(f"{path} now has {', '.join(categories or ())}.")


def _refuse_lookalikes(flag: str, names: Iterable[str], known: Iterable[Hashable]) -> None:
    """No command takes a name out again, and its twin's constant in firmware would be renamed."""
    texts = dict.fromkeys(str(canonical(each)) for each in known)
    alike = {loosely(text): text for text in texts}
    for text in map(canonical, names):
        if text and text not in texts and (twin := alike.get(loosely(text))):
            raise OptionError(
                f"{flag} {text[:40]!r} is spelled almost as {twin[:40]!r}, which the model has, so "
                "nothing was added. If it is another, name it otherwise, or use model.extend in "
                "Python."
            )


def _categories_of(model: Model, feature: str) -> Iterable[str]:
    if not (state := runner_of(model).state):
        return ()
    table = state.vocabulary.categories.get(state.vocabulary.positions.get(feature, -1))
    return table.codes if table else ()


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
