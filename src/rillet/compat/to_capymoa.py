"""A rillet model as a CapyMOA classifier."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.compat import jvm
from rillet.compat.settings import LearnerClass, build_like, feature_names, settings_of
from rillet.errors import OptionError, StreamError, require
from rillet.learners.braid import Braid
from rillet.limits import NAMED_CATEGORIES
from rillet.model.classifier import Classifier
from rillet.model.model import runner_of
from rillet.rows.cells import canonical
from rillet.schema import Feature, Schema, positional_names

jvm.classifiers("as_capymoa")
_Classifier: Any = require("capymoa.base", "capymoa", "as_capymoa").Classifier
_MoaSchema = require("capymoa.stream", "capymoa", "as_capymoa").Schema


class RilletClassifier(_Classifier):  # type: ignore[misc]
    """What `rillet.compat.as_capymoa` returns. ``settings`` are the learner's arguments.

    Attributes
    ----------
    model
        The rillet model, to save, export or measure.
    """

    def __init__(
        self,
        schema: Any,
        random_seed: int = 1,
        learner: LearnerClass = Braid,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(schema, _MoaSchema) or not schema.is_classification():
            raise OptionError(
                "schema must be CapyMOA's, with a nominal target. Give the get_schema() of a "
                "classification stream."
            )
        super().__init__(schema, random_seed)
        self._header = _header_of(schema)
        self._labels = list(schema.get_label_values())
        self._label_indices = {canonical(label): j for j, label in enumerate(self._labels)}
        self._use(build_like(Braid, learner, {**(settings or {}), "seed": random_seed}))

    @classmethod
    def _around(cls, model: Classifier, schema: Any) -> Self:
        settings = settings_of(model)
        classifier = cls(schema, settings.pop("seed"), type(model), settings)
        classifier._use(model)
        return classifier

    def __str__(self) -> str:
        return f"rillet.{type(self.model).__name__}"

    def __getstate__(self) -> dict[str, Any]:
        # CapyMOA's schema is a Java object, and its record of the arguments holds it too.
        return vars(self) | {"schema": None, "_params": self._params | {"schema": None}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, schema=_MoaSchema.from_custom(**state["_header"]))

    def train(self, instance: Any) -> None:
        """Learn one instance, unless its label is missing."""
        if (index := instance.y_index) >= 0:
            self.model.learn_one(self._row(instance), _named(index, self._labels, "the class"))

    def predict(self, instance: Any) -> int | None:
        """The index of the class; None if nothing has been learned."""
        return self._label_indices.get(canonical(self.model.predict_one(self._row(instance))))

    def predict_proba(self, instance: Any) -> NDArray[np.float64] | None:
        """A probability for each class of the schema; None if nothing has been learned."""
        shares = np.zeros(len(self._labels))
        for label, share in self.model.predict_proba_one(self._row(instance)).items():
            if (index := self._label_indices.get(canonical(label))) is not None:
                shares[index] = share
        return shares / total if (total := float(shares.sum())) > 0 else None

    def _use(self, model: Classifier) -> None:
        target, categories = self._header["target"], self._header["categories"]
        names = tuple(name for name in self._header["features"] if name != target)
        if model.schema is None:
            features = [
                Feature(name, "nominal", tuple(categories[name][:NAMED_CATEGORIES]))
                if name in categories
                else Feature(name)
                for name in names
            ]
            runner_of(model).adopt(Schema(features, target=target, classes=self._labels))
        self._keys = _keys(names, feature_names(model))
        self._categories = [
            (key, categories[name])
            for key, name in zip(self._keys, names, strict=True)
            if name in categories
        ]
        self.model = model

    def _row(self, instance: Any) -> dict[str, Any]:
        """With names for the indices, so that the saved model reads ordinary rows."""
        values = np.ravel(instance.x).tolist()
        if len(values) != len(self._keys):
            raise StreamError(
                f"The instance has {len(values)} values, but the schema has {len(self._keys)} "
                "attributes. Give as_capymoa the schema of this stream."
            )
        row = dict(zip(self._keys, values, strict=True))
        for key, categories in self._categories:
            row[key] = None if math.isnan(row[key]) else _named(row[key], categories, key)
        return row


def _header_of(schema: Any) -> dict[str, Any]:
    """The arguments of ``Schema.from_custom`` that make the schema again."""
    header = schema.get_moa_header()
    names = [str(header.attribute(j).name()) for j in range(header.numAttributes())]
    target = names[header.classIndex()]
    nominal = {str(name): values for name, values in schema.get_nominal_attributes().items()}
    return {
        "features": names,
        "target": target,
        "categories": nominal | {target: list(schema.get_label_values())},
        "name": str(schema.dataset_name),
    }


def _keys(attributes: tuple[str, ...], features: tuple[str, ...]) -> tuple[str, ...]:
    """What the model calls each attribute. One that learned from arrays has only positions."""
    if features == positional_names(len(attributes)) and set(features) != set(attributes):
        return features
    if features and set(features).isdisjoint(attributes):
        raise OptionError(
            f"None of the stream's attributes, such as {attributes[0]!r}, is one of the model's "
            f"features, such as {features[0]!r}. Rename them, or give a model without a schema."
        )
    return attributes


def _named(index: float, values: list[str], what: str) -> str:
    if not 0 <= index < len(values):
        raise StreamError(
            f"The index of {what} is {index:g}, but the schema lists {len(values)} values. "
            "Give as_capymoa the schema of this stream."
        )
    return values[int(index)]
