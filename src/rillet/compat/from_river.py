"""River's classifiers, by name."""

import importlib
from collections.abc import Callable, Hashable, Sequence
from importlib import metadata
from typing import Any

from rillet.compat.external import ExternalLearner, spelled
from rillet.compat.python_runner import Learner
from rillet.errors import OptionError, require
from rillet.learners.spec import Plan
from rillet.streams.reader import Reader

_SHORT_NAMES = {
    "ht": "tree.HoeffdingTreeClassifier",
    "hat": "tree.HoeffdingAdaptiveTreeClassifier",
    "efdt": "tree.ExtremelyFastDecisionTreeClassifier",
    "arf": "forest.ARFClassifier",
    "srp": "ensemble.SRPClassifier",
    "naive-bayes": "naive_bayes.GaussianNB",
}
_MODULES = "dummy ensemble facto forest linear_model naive_bayes neighbors tree"


class RiverLearner(ExternalLearner):
    def __init__(self, given: str) -> None:
        classifier = require("river.base", "river", f"river:{given}").Classifier
        classes = {
            f"{module}.{name}": member
            for module in _MODULES.split()
            for name, member in vars(importlib.import_module(f"river.{module}")).items()
            if isinstance(member, type) and issubclass(member, classifier)
        }
        spellings = {each: path for path in classes for each in (path, path.partition(".")[2])}
        path = spelled(given, spellings | _SHORT_NAMES, "River")
        super().__init__(f"river:{given}", classes[path])

    def version(self) -> str:
        return metadata.version("river")

    def build(self, plan: Plan, reader: Reader) -> Learner:
        nominal = [each.name for each in reader.schema.features if each.kind != "numeric"]
        model = self._construct(plan, nominal_attributes=nominal or None)
        flagged = [] if "nominal_attributes" in self._parameters else nominal
        return _Adapter(self.name, model, flagged, reader.schema.classes or ())


class _Adapter:
    """Gives a model that needs them a flag for each category, and two classes as False and True."""

    def __init__(
        self, name: str, model: Any, flagged: list[str], classes: Sequence[Hashable]
    ) -> None:
        self._name = name
        self._model = model
        self._flagged = frozenset(flagged)
        self._zeros: dict[str, float] = {}
        self._pair = None if model._multiclass else list(classes[:2])

    def __getstate__(self) -> object:
        return self._model  # All that counts towards the size.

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
