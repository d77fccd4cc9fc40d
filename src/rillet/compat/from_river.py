"""River's classifiers, regressors and anomaly detectors, by name."""

import importlib
from collections.abc import Callable, Hashable, Sequence
from importlib import metadata
from typing import Any, NamedTuple

from rillet.budget import parse_budget
from rillet.compat.external import ExternalLearner, spelled
from rillet.compat.shapes import Detector, Learner, last_step
from rillet.errors import OptionError, require
from rillet.learners.spec import Plan
from rillet.schema import Schema
from rillet.streams.reader import Reader
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION


class _Family(NamedTuple):
    """River's learners of one task: their base class, and where they are."""

    base: str
    modules: str
    short_names: dict[str, str]

    def classes(self) -> dict[str, type]:
        bases = importlib.import_module("river.base")
        return {
            f"{module}.{name}": member
            for module in self.modules.split()
            for name, member in vars(importlib.import_module(f"river.{module}")).items()
            if isinstance(member, type) and issubclass(member, getattr(bases, self.base))
            if not issubclass(member, bases.MultiTargetRegressor)
        }

    def spellings(self) -> dict[str, str]:
        paths = self.classes()
        return {each: p for p in paths for each in (p, p.partition(".")[2])} | self.short_names


_FAMILIES = {
    CLASSIFICATION: _Family(
        "Classifier",
        "dummy ensemble facto forest linear_model naive_bayes neighbors tree",
        {
            "ht": "tree.HoeffdingTreeClassifier",
            "hat": "tree.HoeffdingAdaptiveTreeClassifier",
            "efdt": "tree.ExtremelyFastDecisionTreeClassifier",
            "arf": "forest.ARFClassifier",
            "srp": "ensemble.SRPClassifier",
            "naive-bayes": "naive_bayes.GaussianNB",
        },
    ),
    REGRESSION: _Family(
        "Regressor",
        "ensemble facto forest linear_model neighbors rules tree",
        {
            "ht": "tree.HoeffdingTreeRegressor",
            "hat": "tree.HoeffdingAdaptiveTreeRegressor",
            "arf": "forest.ARFRegressor",
            "srp": "ensemble.SRPRegressor",
        },
    ),
    ANOMALY: _Family(
        "AnomalyDetector",
        "anomaly",
        {"hst": "anomaly.HalfSpaceTrees", "lof": "anomaly.LocalOutlierFactor"},
    ),
}
# Half-space trees are built whole, so the usual budget would freeze them at their first row.
_DETECTOR_BUDGET = "8MiB"
# Half-space trees split the range from 0 to 1. LODA's histograms find their own scale.
_SCALERS = {
    "HalfSpaceTrees": "MinMaxScaler",
    "OneClassSVM": "StandardScaler",
    "LocalOutlierFactor": "StandardScaler",
}


class RiverLearner(ExternalLearner):
    def __init__(self, given: str, task: Task | None = None) -> None:
        require("river.base", "river", f"river:{given}")
        known = {own: family.spellings() for own, family in _FAMILIES.items()}
        task, path = spelled(given, known, "River", task)
        super().__init__(f"river:{given}", _FAMILIES[task].classes()[path], task)
        if self.task is ANOMALY:
            self.default_budget = parse_budget(_DETECTOR_BUDGET)

    def version(self) -> str:
        return metadata.version("river")

    def build(self, plan: Plan, reader: Reader) -> Learner | Detector:
        nominal = [each.name for each in reader.schema.features if not each.holds_numbers]
        if self.task is REGRESSION:  # Its trees fail on text, even where they are told of it.
            return _Regressor(self.name, self._construct(plan), nominal)
        model = self._construct(plan, nominal_attributes=nominal or None)
        flagged = [] if "nominal_attributes" in self._parameters else nominal
        if self.task is CLASSIFICATION:
            return _Classifier(self.name, model, flagged, reader.schema.classes or ())
        scaler = None if plan.options.get("limits") else _SCALERS.get(self._factory.__name__)
        if scaler is not None:
            model = _scaler(scaler) | model
        return _Detector(self.name, model, flagged, reader.schema)


def _scaler(name: str) -> Any:
    return getattr(importlib.import_module("river.preprocessing"), name)()


class _Adapter:
    """Gives a model that needs them a flag for each category."""

    def __init__(self, name: str, model: Any, flagged: list[str]) -> None:
        self._name = name
        self._model = model
        self._flagged = frozenset(flagged)
        self._zeros: dict[str, float] = {}

    def __getstate__(self) -> object:
        return self._model  # All that counts towards the size.

    def _call(self, method: Callable[..., Any], x: dict[str, Any], *y: Hashable) -> Any:
        if self._flagged:
            flags = {f"{name}={value}": 1.0 for name, value in x.items() if name in self._flagged}
            self._zeros |= dict.fromkeys(flags, 0.0)
            x = {k: v for k, v in x.items() if k not in self._flagged} | self._zeros | flags
        try:
            return method(x, *y)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # River checks few options, so a bad one shows only here.
            raise OptionError(
                f"{self._name} failed: {type(error).__name__}: {error}. Check its options, and "
                "that it takes such rows."
            ) from error


class _Classifier(_Adapter):
    """Gives a model for two classes those as False and True."""

    def __init__(
        self, name: str, model: Any, flagged: list[str], classes: Sequence[Hashable]
    ) -> None:
        super().__init__(name, model, flagged)
        self._pair = None if model._multiclass else list(classes[:2])

    def predict_one(self, x: dict[str, Any]) -> Any:
        return self._class_of(self._call(self._model.predict_one, x))

    def predict_proba_one(self, x: dict[str, Any]) -> Any:
        shares = self._call(self._model.predict_proba_one, x)
        return {self._class_of(label): share for label, share in shares.items()}

    def learn_one(self, x: dict[str, Any], y: Hashable) -> None:
        if self._pair is not None:
            if y not in self._pair:
                if len(self._pair) == 2:
                    raise OptionError(
                        f"{self._name} tells two classes apart, and {y!r} is a third. "
                        "Choose a learner for many classes."
                    )
                self._pair.append(y)
            y = self._pair.index(y) == 1
        self._call(self._model.learn_one, x, y)

    def _class_of(self, label: Any) -> Any:
        if self._pair is None or label is None:
            return label
        return self._pair[int(label)] if label < len(self._pair) else None


class _Regressor(_Adapter):
    """Standardises the numbers. Even the trees need that, for the linear models in their leaves."""

    def __init__(self, name: str, model: Any, flagged: list[str]) -> None:
        super().__init__(name, model, flagged)
        self._scaler = _scaler("StandardScaler")
        self._has_started = False

    def __getstate__(self) -> object:
        return self._scaler, self._model

    def predict_one(self, x: dict[str, Any]) -> Any:
        """None before the first lesson, where River's 0 would be scored as a prediction."""
        return self._call(self._model.predict_one, self._scaled(x)) if self._has_started else None

    def learn_one(self, x: dict[str, Any], y: float) -> None:
        self._scaler.learn_one(self._numbers(x))
        self._call(self._model.learn_one, self._scaled(x), y)
        self._has_started = True

    def _numbers(self, x: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in x.items() if name not in self._flagged}

    def _scaled(self, x: dict[str, Any]) -> dict[str, Any]:
        return {**x, **self._scaler.transform_one(self._numbers(x))}


class _Detector(_Adapter):
    """Half-space trees and LODA use only the keys of their first row, so it gets all known ones."""

    def __init__(self, name: str, model: Any, flagged: list[str], schema: Schema) -> None:
        super().__init__(name, model, flagged)
        self._zeros = {f"{f.name}={each}": 0.0 for f in schema.features for each in f.categories}
        self._numeric = [each.name for each in schema.features if each.holds_numbers]
        self._has_started = False

    def score_one(self, x: dict[str, Any]) -> Any:
        return self._call(self._model.score_one, x)

    def learn_one(self, x: dict[str, Any]) -> None:
        self._call(self._model.learn_one if self._has_started else self._start, x)

    def _start(self, x: dict[str, Any]) -> None:
        """A scaler turns its first value into 0, and must not see one that was made up."""
        if (detector := last_step(self._model)) is not self._model:
            self._model[0].learn_one(x)
            x = self._model[0].transform_one(x)
        if row := dict.fromkeys(self._numeric, 0.0) | x:
            detector.learn_one(row)
            self._has_started = True
