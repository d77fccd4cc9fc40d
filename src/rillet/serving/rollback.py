"""A model's earlier checkpoints, in a folder beside it, and the way back to one."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rillet.errors import DamagedModel, ModelFileError
from rillet.files import naming_model_file, replace_file
from rillet.learners.loading import load
from rillet.model.container import signature_of
from rillet.model.model import Model, runner_of, save_model

# Each one's file lists those before it, so the folder would grow with the square of more.
MOST_KEPT = 1_000

_NAME = re.compile(r"(\d{1,20})-[0-9a-f]{8}\.rillet")


class Kept(NamedTuple):
    """One that ``is_undone`` is a state that a rollback has left."""

    name: str
    is_undone: bool

    @property
    def rows_learned(self) -> int:
        return int(self.name.partition("-")[0])


class KeptCheckpoints:
    """The model lists its own, so files that another left in the folder are never used or deleted.

    Attributes
    ----------
    most : int
        How many are to be kept.
    listed : list of Kept
        The oldest first.
    """

    def __init__(self, model: Model, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self.folder = self._path.with_name(f"{self._path.name}.checkpoints")
        stored = runner_of(model).feed.get("kept", {"most": 0, "files": []})
        try:
            self.most, self.listed = stored["most"], [Kept(*each) for each in stored["files"]]
            is_valid = all(_NAME.fullmatch(each.name) for each in self.listed)
        except (TypeError, LookupError):
            is_valid = False
        if not is_valid or type(self.most) is not int:
            raise DamagedModel("its list of checkpoints is not valid")
        self._dropped: list[Kept] = []

    def present(self) -> list[Kept]:
        return [each for each in self.listed if (self.folder / each.name).is_file()]

    def keep(self, rows_learned: int, *, is_undone: bool = False) -> None:
        """Copy the model's file as it is now."""
        if (signature := signature_of(self._path)) is None:
            return
        kept = Kept(f"{rows_learned}-{signature.checksum:08x}.rillet", is_undone)
        with naming_model_file(
            self.folder, "written", "Fix that, or leave out --keep-checkpoints."
        ):
            self.folder.mkdir(exist_ok=True)
            replace_file(self.folder / kept.name, [self._path.read_bytes()], private_as=self._path)
        self.listed = [*(each for each in self.listed if each.name != kept.name), kept]
        if not is_undone:  # An undone one goes once all that came before it has.
            own = [each for each in self.listed if not each.is_undone]
            first = self.listed.index(own[-self.most]) if len(own) > self.most else 0
            self._dropped += self.listed[:first]
            self.listed = self.listed[first:]

    def delete_dropped(self) -> None:
        """Once the model's file no longer lists them."""
        while self._dropped:
            (self.folder / self._dropped.pop().name).unlink(missing_ok=True)

    def packed(self) -> dict[str, Any]:
        return {"most": self.most, "files": list(map(list, self.listed))}


def _chosen(kept: KeptCheckpoints, path: Path, most_rows: int | None, rows_now: int) -> Kept:
    """The latest, of those that had learned at most so many rows. Only its own count names an
    undone one."""
    present = kept.present()
    if not present:
        raise ModelFileError(
            f"{path} has no earlier checkpoint in {kept.folder}. From now on, give rillet learn "
            "--keep-checkpoints N."
        )
    most = rows_now - 1 if most_rows is None else most_rows
    for each in reversed(present):
        if each.rows_learned == most_rows or (each.rows_learned <= most and not each.is_undone):
            return each
    counts = ", ".join(map(str, sorted({each.rows_learned for each in present})[:10]))
    raise ModelFileError(
        f"{path} has no checkpoint that far back. See --list, and give --to one of {counts}."
    )


def roll_back(
    model: Model, path: Path, most_rows: int | None, *, replays: bool
) -> tuple[Model, int]:
    """Give the file an earlier state, and keep its present one. The caller is its `sole_writer`.

    Unless it ``replays``, the model stays where it is in its streams, so that the rows between are
    not learned again. Gives the new model, and the rows that it had read at the checkpoint.
    """
    kept = KeptCheckpoints(model, path)
    chosen = _chosen(kept, path, most_rows, model.rows_learned)
    earlier: Model = load(kept.folder / chosen.name)
    at, rows_read = kept.listed.index(chosen), earlier.rows_read
    kept.listed = [
        Kept(each.name, place > at or (each.is_undone and place < at))
        for place, each in enumerate(kept.listed)
    ]
    same = (each for each in kept.present() if each.rows_learned == model.rows_learned)
    if not any(load(kept.folder / each.name).state_bytes() == model.state_bytes() for each in same):
        kept.keep(model.rows_learned, is_undone=True)
    then, now = runner_of(earlier), runner_of(model)
    if not replays:
        earlier.rows_read, then.history = model.rows_read, now.history
        then.feed = {**now.feed, "health": then.feed.get("health")}
        then.set_pending(now.pending())
        if then.columns and now.columns:
            then.columns = replace(then.columns, id=now.columns.id)
    then.note_feed("kept", kept.packed())
    save_model(earlier, path, has_lock=True)
    return earlier, rows_read
