"""What the learners of the C core have in common."""

from dataclasses import replace
from typing import Any

from rillet._native.core import Config, Core
from rillet.learners.batches import run_batch
from rillet.learners.coding import Coding
from rillet.learners.model import Model
from rillet.learners.options import for_core
from rillet.learners.snapshot import Snapshot, check_agreement


class NativeLearner(Model[Core]):
    """A classifier whose whole state is one buffer, never larger than its budget."""

    # Tells the evaluation that a batch keeps to one thread, and runs without the GIL.
    _is_native = True
    _sizes = ("n_trees", "window")
    _run = staticmethod(run_batch)

    def _minimum_bytes(self, coding: Coding) -> int:
        return self._config(coding).minimum_bytes()

    def _new_core(self, coding: Coding) -> Core:
        return Core(self._config(coding))

    def _core_from(self, snapshot: Snapshot, coding: Coding) -> Core:
        snapshot = replace(snapshot, image=self._migrated(snapshot.image))
        core = Core(self._config(coding), image=snapshot.image)
        check_agreement(core, coding, snapshot)
        return core

    @staticmethod
    def _migrated(image: bytes) -> bytes:
        """An image of any release, in this one's layout."""
        return image

    def _chosen(self, core: Core) -> dict[str, Any]:
        usage = core.usage()
        return {"n_trees": usage["trees"], "window": usage["window"]}

    def _config(self, coding: Coding) -> Config:
        return Config(
            self.name,
            self._budget,
            self._on_full == "freeze",
            self._seed,
            coding.known_categories(),
            len(coding.labels),
            coding.schema.classes is not None,
            self._core_options(coding.width),
            coding.schema_fingerprint,
        )

    def _core_options(self, features: int) -> dict[str, float]:
        return for_core(self._options, features)
