"""A model's stored columns against a later command's options, and against its stream."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rillet.errors import OptionError
from rillet.formats import Purpose, ReadOptions, naming
from rillet.rows.columns import Columns, Finder, inputs_of
from rillet.schema import Schema, positional_names
from rillet.streams.layout import no_feature_in_common
from rillet.streams.reader import Reader
from rillet.streams.table_reader import TableReader
from rillet.text import some_of

# The option as it was given, and what the model has instead.
Conflict = tuple[str, str]

_KINDS = {"numeric": "numbers", "date": "dates", "text": "words"}


def with_stored(
    options: ReadOptions, stored: Columns, schema: Schema | None, name: str
) -> ReadOptions:
    """With the roles that the columns had for a model. The user may not give them others."""
    if schema is not None:
        refuse(_role_conflicts(options.columns, stored, schema), name)
    if stored.target and Finder([stored.target]).present(options.columns.nominal):
        stored = replace(stored, nominal=(stored.target,))
    return replace(options, columns=_beyond_stored(options.columns, stored), stored=stored)


def refuse(conflicts: Iterator[Conflict], model_name: str) -> None:
    for option, instead in conflicts:
        raise OptionError(
            f"{option} conflicts with {model_name}, which {instead}. Leave the option out, or "
            "start a new model by naming another --model."
        )


def window_conflicts(given: Columns, stored: Columns) -> Iterator[Conflict]:
    for name, value in {"window": given.window, "hop": given.hop}.items():
        own = getattr(stored.front_end, name, None)
        if value not in (None, own):
            yield f"--{name} {value}", f"has a {name} of {own}" if own else "has no window"


def _role_conflicts(given: Columns, stored: Columns, schema: Schema) -> Iterator[Conflict]:
    """Where the options give a column another role than it has in a model of this schema."""
    features, finder = stored.features or (), Finder(stored.feature_names)

    def is_same(name: str, known: str | None) -> bool:
        return known is not None and bool(Finder([known]).present([name]))

    yield from window_conflicts(given, stored)
    label, weight = None if stored.label_from else given.target, given.weight
    if label is not None and stored.target is not None and not is_same(label, stored.target):
        yield f"--target {label}", f"has the label {stored.target!r}"
    # A model that was trained in Python has read no columns, and so has no description.
    if weight is not None and stored.description and not is_same(weight, stored.weight):
        had = f"the weights in {stored.weight!r}" if stored.weight else "no weights"
        yield f"--weight {weight}", f"has {had}"
    for flag, names in {
        "--holdout-by": [given.holdout_by],
        "--recording": [given.recording],
        "--ignore": given.ignore,
        "--keep": given.keep,
        "--id": [given.id],
        "--weight": [weight],
    }.items():
        for name in filter(None, names):
            if finder.present([name]) or finder.inside(name):
                yield f"{flag} {name}", "has that column as a feature"
    for name in given.ignore:
        if is_same(name, stored.target) or is_same(name, stored.weight):
            yield f"--ignore {name}", "has that column as its label or weight"
    for position, name in finder.present(given.nominal).items():
        if features[position].holds_numbers or features[position].kind == "text":
            yield f"--nominal {name}", f"has that column as {_KINDS[features[position].kind]}"
    for position, name in finder.present(given.text).items():
        if features[position].kind != "text":
            yield (
                f"--text {name}",
                f"has that column as {_KINDS.get(features[position].kind, 'categories')}",
            )
    if given.id is not None and stored.id is not None and not is_same(given.id, stored.id):
        yield f"--id {given.id}", f"has its IDs in {stored.id!r}"
    if given.features is not None:
        set_aside = {*stored.ignore, stored.weight}
        kinds = {each.name: each.kind for each in given.features if each.name not in set_aside}
        kinds |= {
            name: "nominal" for name in given.nominal if kinds.get(name) in ("numeric", "date")
        }
        kinds |= {name: "text" for name in given.text if name in kinds}
        own = {each.name: each.kind for each in inputs_of(schema)}, schema.classes or ()
        if (kinds, given.classes) != own or given.spare_features != schema.spare_features:
            yield "--schema", "has another schema"


def _beyond_stored(given: Columns, stored: Columns) -> Columns:
    """Without the roles that are the model's already, since a later stream need not have them."""
    if stored.features is None:
        return given
    known = Finder(stored.ignore)
    ignore = tuple(
        name for name in given.ignore if name not in stored.ignore and not known.inside(name)
    )
    given = replace(given, ignore=ignore, text=(), features=None, classes=(), spare_features=0)
    if stored.target is None or stored.label_from:
        return given
    return replace(given, target=None, nominal=())


def column_warnings(reader: Reader, options: ReadOptions) -> Iterator[str]:
    """A sentence on each way in which the stream's columns are not the model's.

    Raises StreamError if it has none of the model's features.
    """
    with naming(reader.name):
        reader = reader.samples if options.stored.front_end else reader
        if isinstance(reader, TableReader) and options.serves_model:
            yield from _served_warnings(reader, options)
            return
        known, given = options.stored.feature_names, [f.name for f in reader.schema.features]
        if not known or not set(known).isdisjoint(given):
            yield from _lacking(reader, known, given)
        elif tuple(given) != positional_names(len(known)):
            raise no_feature_in_common(given, known)


def _served_warnings(reader: TableReader, options: ReadOptions) -> Iterator[str]:
    layout, stored, unseen = reader.layout, options.stored, reader.source.unseen_keys
    features = [each.name for each in layout.schema.features]
    given = [name for name in features if name not in unseen]
    if layout.joins_labels and not {each.name for each in layout.features.values()} - {*unseen}:
        return
    if not given and not reader.is_pipe:
        names = [name for name in reader.source.sample.names if name not in unseen]
        raise no_feature_in_common(names, stored.feature_names)
    # A pipe's first row says little of the keys that others have.
    yield from _lacking(
        reader, stored.feature_names, features if reader.is_pipe and given else given
    )
    if layout.unknown:
        yield f"The model has no feature {some_of(layout.unknown)}, so that is ignored."
    if options.purpose is Purpose.LEARN:
        if layout.target is None and layout.id is None and options.task.needs_labels:
            label = stored.target or "the label"
            yield f"{reader.name} has no column for {label}, so nothing is learned."
        elif stored.weight is not None and layout.weight is None:
            yield f"{reader.name} has no column for {stored.weight}, so each row weighs 1."


def _lacking(reader: Reader, known: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    if lacking := sorted(set(known) - set(given)):
        is_sound = isinstance(reader, TableReader) and reader.source.sample_rate
        what = "channel" if is_sound else "column"
        yield f"{reader.name} has no {what} for {some_of(lacking)}, so that counts as missing."
