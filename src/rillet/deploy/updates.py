"""Whether new firmware can take over the checkpoints of an earlier export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from rillet.deploy.device_model import DeviceModel, native
from rillet.errors import OptionError
from rillet.files import FilePath, expanded
from rillet.learners.lineage import origins_of, vocabulary_of
from rillet.learners.loading import exported_file, load
from rillet.learners.native import NativeLearner, native_runner
from rillet.model import container
from rillet.model.model import Model
from rillet.model.vocabulary import Vocabulary


@dataclass(frozen=True)
class Earlier:
    """An earlier export. Its model is migrated if it ``has_old_layout``, but firmware cannot be."""

    model: NativeLearner
    has_old_layout: bool = False


def read_earlier(given: Model | FilePath) -> Earlier:
    """From an exported folder, or the model that it was made from."""
    if isinstance(given, Model):
        return Earlier(native(given))
    model = native(load(file := exported_file(given)))
    image = container.unpack(expanded(file)).image
    return Earlier(model, native_runner(model).migrated(image) != image)


def continuing(device: DeviceModel, earlier: Earlier) -> DeviceModel:
    """The device, which also loads the checkpoints that the earlier export did."""
    if obstacle := next(_obstacles(device, earlier), None):
        raise OptionError(
            f"This export cannot continue the earlier one, so nothing was exported: {obstacle}"
        )
    own = device.lineage.own
    origins = dict.fromkeys([*origins_of(earlier.model), *device.lineage.predecessors])
    predecessors = tuple(each for each in origins if each != own)
    return replace(device, lineage=replace(device.lineage, predecessors=predecessors))


def loads_checkpoints_of(device: DeviceModel, earlier: Earlier) -> bool:
    taken = {device.lineage.own, *device.lineage.predecessors}
    return not any(_obstacles(device, earlier)) and taken >= set(origins_of(earlier.model))


def _obstacles(device: DeviceModel, earlier: Earlier) -> Iterator[str]:
    old, new = earlier.model, device.model
    if old.schema is None:
        yield "the earlier model has no features. Give the folder that was exported from it."
        return
    if earlier.has_old_layout:
        yield (
            "the earlier image has the layout of another release, which firmware cannot read. "
            "Bring a device's checkpoint back with rillet import, and export that model."
        )
    if old.name != new.name:
        yield f"the learner was {old.name}, and is now {new.name}. Keep it, or leave out continues."
        return
    before, now = (
        native_runner(each).given_options | {"on_full": each.on_full} for each in (old, new)
    )
    for option in (name for name in now if before[name] != now[name]):
        yield f"{option} was {before[option]!r}, and is now {now[option]!r}. Keep it."
    for change in _changed_names(vocabulary_of(old), device.vocabulary):
        yield (
            f"{change}. Names may only be appended, so start from the earlier exported.rillet, "
            "and let it learn or use rillet extend."
        )
    if (budget := old.resource_usage().budget_bytes or 0) > device.budget_bytes:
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
