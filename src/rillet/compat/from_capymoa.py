"""CapyMOA's classifiers and regressors, by name."""

import importlib
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.compat import jvm
from rillet.compat.external import ExternalLearner, spelled
from rillet.compat.shapes import Learner
from rillet.errors import OptionError, StreamError
from rillet.learners.spec import Plan
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

_SHORT_NAMES = {
    CLASSIFICATION: {
        "ht": "HoeffdingTree",
        "hat": "HoeffdingAdaptiveTree",
        "arf": "AdaptiveRandomForestClassifier",
        "srp": "StreamingRandomPatches",
        "sgbt": "StreamingGradientBoostedTrees",
        "shrubs": "ShrubsClassifier",
        "naive-bayes": "NaiveBayes",
    },
    REGRESSION: {"arf": "AdaptiveRandomForestRegressor", "shrubs": "ShrubsRegressor"},
}

# A row to predict, and the same to learn, unless its class is not listed.
_Row = tuple[Any, Any]


class CapymoaLearner(ExternalLearner):
    _seed_keyword = "random_seed"

    def __init__(self, given: str, task: Task | None = None) -> None:
        if task is ANOMALY:
            raise _no_detectors(given)
        modules = {
            CLASSIFICATION: jvm.classifiers(),
            REGRESSION: importlib.import_module("capymoa.regressor"),
        }
        known = {
            own: {each: each for each in module.__all__} | _SHORT_NAMES[own]
            for own, module in modules.items()
        }
        try:
            task, name = spelled(given, known, "CapyMOA", task)
        except OptionError:
            if given.lower() in _detector_names():
                raise _no_detectors(given) from None
            raise
        try:
            factory = getattr(modules[task], name)
        except ImportError as error:
            raise OptionError(f"capymoa:{given} cannot be imported: {error}") from error
        super().__init__(f"capymoa:{given}", factory, task)

    def version(self) -> str:
        return metadata.version("capymoa")

    def build(self, plan: Plan, reader: Reader) -> Learner:
        coder = _Coder(reader, *reader.names(self.name))
        model = self._construct(plan, schema=coder.schema)
        is_java = hasattr(model, "moa_learner")
        if self.task is REGRESSION:
            return (_JavaRegressor if is_java else _PythonRegressor)(model, coder)
        return (_JavaClassifier if is_java else _PythonClassifier)(model, coder)


def _detector_names() -> list[str]:
    return ["hst", *map(str.lower, importlib.import_module("capymoa.anomaly").__all__)]


def _no_detectors(given: str) -> OptionError:
    return OptionError(
        f"rillet runs only CapyMOA's classifiers and regressors, so capymoa:{given} cannot "
        f"{ANOMALY.goal} here. Use one of rillet's learners or River's."
    )


class _Coder:
    """Rows as numbers. CapyMOA sees nothing else, so no name of the user's can upset MOA."""

    def __init__(
        self, reader: Reader, classes: list[Hashable], categories: Mapping[str, list[Hashable]]
    ) -> None:
        from capymoa.stream import Schema

        self._stream_name = reader.name
        self.classes = classes
        self._labels = None if reader.task is REGRESSION else _codes(classes)
        self._columns = {
            each.name: _codes(categories[each.name]) if each.name in categories else None
            for each in reader.schema.features
        }
        self.is_nominal = [codes is not None for codes in self._columns.values()]
        all_codes = [*self._columns.values(), self._labels]
        titles = [f"x{position}" for position in range(len(all_codes))]
        declared = {
            title: [str(code) for code in range(max(len(codes), 2))]
            for title, codes in zip(titles, all_codes, strict=True)
            if codes is not None
        }
        self.schema = Schema.from_custom(titles, titles[-1], declared)

    def values(self, batch: Batch) -> NDArray[np.float64]:
        """With the target last. Whatever is missing or not listed is NaN."""
        values = np.full((len(batch), len(self._columns) + 1), np.nan)
        given = {each.name: column for column, each in enumerate(batch.features)}
        for position, (name, codes) in enumerate(self._columns.items()):
            if name in given:
                column = batch.values[:, given[name]]
                raw = batch.categories.get(given[name], ())
                values[:, position] = column if codes is None else _recoded(column, raw, codes)
        y, labels = batch.targets, self._labels
        values[:, -1] = y.values if labels is None else _recoded(y.values, y.classes, labels)
        return values

    def unlisted(self, y: Hashable) -> StreamError:
        return StreamError(
            f"{self._stream_name}: CapyMOA cannot learn the class {y!r}, which the schema does not "
            "list. Add it."
        )


def _codes(values: list[Hashable]) -> dict[str | None, int]:
    return {canonical(value): code for code, value in enumerate(values)}


def _recoded(
    indices: NDArray[Any], raw: Sequence[Hashable], codes: Mapping[str | None, int]
) -> NDArray[np.float64]:
    used, places = np.unique(np.nan_to_num(indices, nan=-1).astype(np.intp), return_inverse=True)
    known = [math.nan if j < 0 else codes.get(canonical(raw[j]), math.nan) for j in used.tolist()]
    return np.array(known, np.float64)[places]


class _InPython:
    """A learner that CapyMOA has written itself."""

    def __init__(self, model: Any, coder: _Coder) -> None:
        self._model = model
        self._coder = coder

    def __getstate__(self) -> object:
        """What counts towards the size. Any Java object in it makes pickling, and so that, fail."""
        return {key: each for key, each in vars(self._model).items() if key != "schema"}


class _PythonClassifier(_InPython):
    def library_rows(self, batch: Batch) -> Iterator[_Row]:
        from capymoa.core import Instance, LabeledInstance

        schema = self._coder.schema
        for row in self._coder.values(batch):
            x, label = row[:-1].copy(), row[-1]
            taught = None if np.isnan(label) else LabeledInstance.from_array(schema, x, int(label))
            yield Instance.from_array(schema, x), taught

    def predict_one(self, x: _Row) -> Any:
        code, classes = self._model.predict(x[0]), self._coder.classes
        return None if code is None or code >= len(classes) else classes[code]

    def predict_proba_one(self, x: _Row) -> dict[Hashable, float]:
        shares = self._model.predict_proba(x[0])
        return {} if shares is None else dict(zip(self._coder.classes, shares, strict=False))

    def learn_one(self, x: _Row, y: Hashable) -> None:
        if x[1] is None:
            raise self._coder.unlisted(y)
        self._model.train(x[1])


class _InJava:
    """MOA's learner, called directly: CapyMOA's own calls take far longer than a tree's work."""

    def __init__(self, model: Any, coder: _Coder) -> None:
        self._learner, self._coder = model.moa_learner, coder
        self._vote, self._train = self._learner.getVotesForInstance, self._learner.trainOnInstance

    def java_bytes(self) -> int:
        return jvm.graph_bytes(self._learner)

    def _instances(self, values: NDArray[np.float64]) -> Iterator[Any]:
        from jpype import JArray, JClass

        make = JClass("com.yahoo.labs.samoa.instances.DenseInstance")
        header = self._coder.schema.get_moa_header()
        for row in JArray.of(values):
            (instance := make(1.0, row)).setDataset(header)
            yield instance


class _JavaClassifier(_InJava):
    _votes: Sequence[float] = ()

    def library_rows(self, batch: Batch) -> Iterator[_Row]:
        values = self._coder.values(batch)
        for instance, label in zip(self._instances(values), values[:, -1].tolist(), strict=True):
            yield instance, None if math.isnan(label) else instance

    def predict_one(self, x: _Row) -> Any:
        classes = self._coder.classes
        self._votes = votes = memoryview(self._vote(x[0])).tolist()[: len(classes)]
        return classes[votes.index(max(votes))] if 0 < sum(votes) < math.inf else None

    def predict_proba_one(self, x: _Row) -> dict[Hashable, float]:
        """Of the row that was just predicted, which is when the runner asks."""
        total = sum(self._votes)
        return {
            y: votes / total for y, votes in zip(self._coder.classes, self._votes, strict=False)
        }

    def learn_one(self, x: _Row, y: Hashable) -> None:
        if x[1] is None:
            raise self._coder.unlisted(y)
        self._train(x[1])


class _Gaps:
    """Fills in for missing values, on which CapyMOA's regressors fail.

    A number is the mean of those that were learned, and a category is the latest one.
    """

    def __init__(self, coder: _Coder) -> None:
        self._most_counts = np.where(coder.is_nominal, 1, np.inf)
        self._counts, self._fills = np.zeros((2, len(coder.is_nominal)))

    def filled(self, x: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.isnan(x), self._fills, x)

    def learn(self, x: NDArray[np.float64]) -> None:
        self._counts += ~np.isnan(x)
        self._fills += (self.filled(x) - self._fills) / self._counts.clip(1, self._most_counts)


class _PythonRegressor(_InPython):
    def __init__(self, model: Any, coder: _Coder) -> None:
        super().__init__(model, coder)
        self._core, self._gaps = importlib.import_module("capymoa.core"), _Gaps(coder)
        self._has_started = False

    def library_rows(self, batch: Batch) -> Iterator[NDArray[np.float64]]:
        return iter(self._coder.values(batch)[:, :-1])

    def predict_one(self, x: NDArray[np.float64]) -> Any:
        row = self._core.Instance.from_array(self._coder.schema, self._gaps.filled(x))
        return self._model.predict(row) if self._has_started else None

    def learn_one(self, x: NDArray[np.float64], y: float) -> None:
        row = self._core.RegressionInstance.from_array(self._coder.schema, self._gaps.filled(x), y)
        self._model.train(row)
        self._gaps.learn(x)
        self._has_started = True


class _JavaRegressor(_InJava):
    """A row is MOA's instance and its features, with the columns that those lack."""

    def __init__(self, model: Any, coder: _Coder) -> None:
        super().__init__(model, coder)
        self._gaps, self._has_started = _Gaps(coder), False

    def library_rows(self, batch: Batch) -> Iterator[Any]:
        values = self._coder.values(batch)
        for instance, row in zip(self._instances(values), values, strict=True):
            # SOKNL tunes itself on the target of each row that it predicts, unless that weighs 0.
            if math.isnan(row[-1]):
                instance.setWeight(0.0)
            yield instance, row[:-1], np.flatnonzero(np.isnan(row[:-1])).tolist()

    def predict_one(self, x: Any) -> float | None:
        """None before the first lesson, where MOA's 0 would be scored as a prediction."""
        votes = memoryview(self._vote(self._filled(*x)))
        return votes[0] if self._has_started and len(votes) else None

    def learn_one(self, x: Any, y: float) -> None:
        self._train(self._filled(*x))
        self._gaps.learn(x[1])
        self._has_started = True

    def _filled(self, instance: Any, features: NDArray[np.float64], missing: list[int]) -> Any:
        for column in missing:
            instance.setValue(column, self._gaps.filled(features)[column])
        return instance
