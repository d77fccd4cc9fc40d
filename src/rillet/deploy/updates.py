"""Whether new firmware can take over the checkpoints of an earlier export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

from rillet.deploy.device_model import DeviceModel, native
from rillet.deploy.folder import is_edited
from rillet.errors import OptionError, RilletError
from rillet.files import FilePath, expanded
from rillet.learners.lineage import (
    lineage_of,
    most_classes,
    origins_of,
    recorded_lineage,
    vocabulary_of,
)
from rillet.learners.loading import EXPORTED_FILE, exported_file, load
from rillet.learners.native import NativeLearner, native_runner
from rillet.limits import MAX_CLASSES
from rillet.model import container
from rillet.model.vocabulary import Vocabulary


@dataclass(frozen=True)
class _Earlier:
    """An earlier export. Its model is migrated if it ``has_old_layout``, but firmware cannot be."""

    model: NativeLearner
    has_old_layout: bool

    @property
    def budget_bytes(self) -> int:
        return self.model.resource_usage().budget_bytes or 0


def as_update(
    device: DeviceModel, folder: Path, continues: FilePath | None
) -> tuple[DeviceModel, list[str]]:
    """The device with its predecessors, and what a user should be told of devices in the field."""
    notes = []
    if continues is not None:
        earlier = _read_export(continues)
        if obstacle := next(_obstacles(device, earlier), None):
            raise OptionError(f"This export cannot continue {continues}: {obstacle}")
        device = _continuing(
            device, earlier, raises_budget=earlier.budget_bytes < device.budget_bytes
        )
        notes += _note_on_own_classes(device, earlier)
    try:
        replaced = _read_export(folder)
    except (RilletError, OSError):  # There may be no earlier export.
        return device, notes
    if lineage_of(replaced.model).own in (device.lineage.own, lineage_of(device.model).own):
        device = _continuing(device, replaced, raises_budget=False)
    return device, notes + _note_on_replaced(device, replaced)


def _read_export(path: FilePath) -> _Earlier:
    """Only an export says what devices ran: the model that it was made from may have moved on."""
    model = native(load(given := exported_file(path)))
    file = expanded(given)
    # Release 0.1.0 recorded nothing.
    is_of_first_release = native_runner(model).lineage is None and file.name == EXPORTED_FILE
    if not model.schema or not (is_of_first_release or recorded_lineage(model)) or is_edited(file):
        raise OptionError(
            f"{given} is not an unchanged export, so it cannot show which model devices run. Give "
            "the exported folder. If that is lost, export the earlier model again to another "
            "folder."
        )
    image = container.unpack(file).image
    return _Earlier(model, native_runner(model).migrated(image) != image)


def _continuing(device: DeviceModel, earlier: _Earlier, *, raises_budget: bool) -> DeviceModel:
    """A model is its own predecessor only so that its checkpoints gain a larger budget."""
    own, *others = origins_of(earlier.model)
    new = [own] if own != device.lineage.own or raises_budget else []
    predecessors = tuple(sorted({*new, *others, *device.lineage.predecessors}))
    return replace(device, lineage=replace(device.lineage, predecessors=predecessors))


def _note_on_own_classes(device: DeviceModel, earlier: _Earlier) -> list[str]:
    is_open = vocabulary_of(earlier.model).schema.classes is None
    if is_open and most_classes(lineage_of(earlier.model).own, device.vocabulary) < MAX_CLASSES:
        return [
            "If C firmware has learned a class of its own, which the earlier export did not "
            "name, it starts again from this model, since an added class now has that number. To "
            "keep what it learned, import its dump and extend that model."
        ]
    return []


def _note_on_replaced(device: DeviceModel, replaced: _Earlier) -> list[str]:
    start = "Devices with the export that this one replaces may start again from this model"
    is_continued = {device.lineage.own, *device.lineage.predecessors} >= {
        *origins_of(replaced.model)
    }
    if not (is_continued or replaced.has_old_layout):
        return [f"{start}. To keep what they have learned, give --continues a copy of that export."]
    return [f"{start}: {obstacle}" for obstacle in islice(_obstacles(device, replaced), 1)]


def _obstacles(device: DeviceModel, earlier: _Earlier) -> Iterator[str]:
    old, new = earlier.model, device.model
    if earlier.has_old_layout:
        yield (
            "the earlier image has the layout of another release, which firmware cannot read. "
            "Bring a device's checkpoint back with rillet import, and export that model without "
            "--continues."
        )
    if old.name != new.name:
        yield f"the learner was {old.name}, and is now {new.name}. Keep it, or leave out continues."
        return
    before, now = (
        native_runner(each).given_options | {"on_full": each.on_full} for each in (old, new)
    )
    for option in (name for name in now if before[name] != now[name]):
        yield f"{option} was {before[option]!r}, and is now {now[option]!r}. Keep it."
    if vocabulary_of(old).schema.front_end != device.front_end:
        yield "its front end had other channels, or another window or hop. Keep those."
        return
    for change in _changed_names(vocabulary_of(old), device.vocabulary):
        yield (
            f"{change}. Names may only be appended, so start from a copy of the earlier "
            "exported.rillet, and let it learn or use rillet extend."
        )
    if (budget := earlier.budget_bytes) > device.budget_bytes:
        yield (
            f"its checkpoints take up to {budget:,} bytes, over the budget of "
            f"{device.budget_bytes:,}. Give a --budget of at least {budget}."
        )


def _changed_names(old: Vocabulary, new: Vocabulary) -> Iterator[str]:
    yield from _unless_appended("feature", list(old.positions), list(new.positions))
    if old.width != new.width:
        yield f"a row had {old.width} values, and now has {new.width}"
        return
    for name, j in old.positions.items():
        if _kind(old, j) != _kind(new, j):
            yield f"{name[:40]!r} was {_kind(old, j)}, and is now {_kind(new, j)}"
        elif j in old.categories:
            texts = [
                list(each.categories[j].codes) if j in each.categories else []
                for each in (old, new)
            ]
            yield from _unless_appended(f"{name[:40]!r}: category", *texts)
    yield from _unless_appended("class", list(old.label_codes), list(new.label_codes))


def _kind(vocabulary: Vocabulary, position: int) -> str:
    """As the image has it."""
    features = vocabulary.schema.features
    return features[position].kind if position < len(features) else "numeric"


def _unless_appended(what: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for code, (before, now) in enumerate(zip_longest(old, new[: len(old)])):
        if before != now:
            fate = "missing" if now is None else repr(now[:40])
            yield f"{what} {code} was {before[:40]!r}, and is now {fate}"
