"""CapyMOA's classifiers, by name."""

import math
from collections.abc import Hashable, Mapping
from importlib import metadata
from typing import Any

import numpy as np

from rillet.compat import jvm
from rillet.compat.external import ExternalLearner, spelled
from rillet.compat.python_runner import Learner
from rillet.errors import OptionError, StreamError
from rillet.learners.spec import Plan
from rillet.rows.cells import canonical
from rillet.streams.reader import Reader

_SHORT_NAMES = {
    "ht": "HoeffdingTree",
    "hat": "HoeffdingAdaptiveTree",
    "arf": "AdaptiveRandomForestClassifier",
    "srp": "StreamingRandomPatches",
    "sgbt": "StreamingGradientBoostedTrees",
    "shrubs": "ShrubsClassifier",
    "naive-bayes": "NaiveBayes",
}


class CapymoaLearner(ExternalLearner):
    _seed_keyword = "random_seed"

    def __init__(self, given: str) -> None:
        module = jvm.classifiers()
        name = spelled(given, {each: each for each in module.__all__} | _SHORT_NAMES, "CapyMOA")
        try:
            factory = getattr(module, name)
        except ImportError as error:
            raise OptionError(f"capymoa:{given} cannot be imported: {error}") from error
        super().__init__(f"capymoa:{given}", factory)

    def version(self) -> str:
        return metadata.version("capymoa")

    def build(self, plan: Plan, reader: Reader) -> Learner:
        coder = _Coder(reader, *reader.names(self.name))
        model = self._construct(plan, schema=coder.schema)
        return (_InJava if hasattr(model, "moa_learner") else _Adapter)(model, coder)


class _Coder:
    """Dicts as CapyMOA's rows. It sees only numbers, so no name of the user's can upset MOA."""

    def __init__(
        self, reader: Reader, classes: list[Hashable], categories: Mapping[str, list[Hashable]]
    ) -> None:
        from capymoa.core import Instance, LabeledInstance
        from capymoa.stream import Schema

        self._row, self._labelled_row = Instance.from_array, LabeledInstance.from_array
        self._stream_name = reader.name
        self.classes = classes
        self._labels = _codes(classes)
        self._columns = [
            (each.name, _codes(categories[each.name]) if each.kind != "numeric" else None)
            for each in reader.schema.features
        ]
        all_codes = [*(codes for _, codes in self._columns), self._labels]
        titles = [f"x{position}" for position in range(len(all_codes))]
        declared = {
            title: [str(code) for code in range(max(len(codes), 2))]
            for title, codes in zip(titles, all_codes, strict=True)
            if codes is not None
        }
        self.schema = Schema.from_custom(titles, titles[-1], declared)

    def row(self, x: dict[str, Any]) -> Any:
        return self._row(self.schema, self._values(x))

    def labelled_row(self, x: dict[str, Any], y: Hashable) -> Any:
        if (label := self._labels.get(canonical(y))) is None:
            raise StreamError(
                f"{self._stream_name}: CapyMOA cannot learn the class {y!r}, which the schema "
                "does not list. Add it."
            )
        return self._labelled_row(self.schema, self._values(x), label)

    def _values(self, x: dict[str, Any]) -> np.ndarray:
        values = (
            x.get(name, math.nan) if codes is None else codes.get(canonical(x.get(name)), math.nan)
            for name, codes in self._columns
        )
        return np.fromiter(values, np.float64, len(self._columns))


def _codes(values: list[Hashable]) -> dict[str | None, int]:
    return {canonical(value): code for code, value in enumerate(values)}


class _Adapter:
    def __init__(self, model: Any, coder: _Coder) -> None:
        self._model = model
        self._coder = coder

    def __getstate__(self) -> object:
        """What counts towards the size. Any Java object in it makes pickling, and so that, fail."""
        return {key: each for key, each in vars(self._model).items() if key != "schema"}

    def predict_one(self, x: dict[str, Any]) -> Any:
        code, classes = self._model.predict(self._coder.row(x)), self._coder.classes
        return None if code is None or code >= len(classes) else classes[code]

    def predict_proba_one(self, x: dict[str, Any]) -> dict[Hashable, float]:
        shares = self._model.predict_proba(self._coder.row(x))
        return {} if shares is None else dict(zip(self._coder.classes, shares, strict=False))

    def learn_one(self, x: dict[str, Any], y: Hashable) -> None:
        self._model.train(self._coder.labelled_row(x, y))


class _InJava(_Adapter):
    def java_bytes(self) -> int:
        return jvm.graph_bytes(self._model.moa_learner)
