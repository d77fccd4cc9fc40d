"""Run by test_as_capymoa.py in a process of its own, as Java cannot be stopped once started."""

import json
import math
import pickle
import sys
from pathlib import Path

import numpy as np

import rillet
from rillet.compat import as_capymoa
from rillet.learners.registry import LEARNERS


def error_of(call, *arguments):
    try:
        call(*arguments)
    except rillet.RilletError as error:
        return str(error)


def main(path):
    # Not at the top, since pytest imports this file to look for doctests.
    from capymoa.core import Instance, LabeledInstance
    from capymoa.evaluation import prequential_evaluation
    from capymoa.stream import ARFFStream, Schema

    stream = ARFFStream(str(path))
    schema, found = stream.get_schema(), {"runs": {}}
    for name, learner in LEARNERS.items():
        model = learner(budget="32KiB")
        classifier = as_capymoa(model, schema)
        results = prequential_evaluation(stream, classifier, store_predictions=True)
        labels = [schema.get_value_for_index(index) for index in results.predictions()]
        found["runs"][name] = {"labels": labels, "accuracy": results.accuracy()}
        model.save(path.with_name(f"{name}.rillet"))

    stream.restart()
    first = next(stream)
    copy = pickle.loads(pickle.dumps(classifier))
    found["shares"] = [each.predict_proba(first).tolist() for each in (classifier, copy)]
    found["same_schema"] = copy.schema.is_compatible_with(schema)
    rebuilt = type(classifier).from_params(schema, classifier.get_params())
    found["rebuilt"] = [rebuilt.predict_proba(first), rebuilt.model.resource_usage().budget_bytes]

    # The class is in the middle, and both lists are in another order than the model met them in.
    tints = Schema.from_custom(
        ["tint", "ripe", "size"], "ripe", {"tint": ["green", "red"], "ripe": ["no", "yes"]}
    )
    by_name, by_position = rillet.NaiveBayes(), rillet.NaiveBayes()
    by_name.learn_many([{"size": 1, "tint": "red"}, {"size": 1, "tint": "green"}], ["yes", "no"])
    by_position.learn_many([["red", 1], ["green", 1]], ["yes", "no"])
    rows = [Instance.from_array(tints, np.array([tint, math.nan])) for tint in (0, 1)]
    found["trained"] = [
        [as_capymoa(model, tints).predict(row) for row in rows] for model in (by_name, by_position)
    ]
    classifier = as_capymoa(by_name, tints)
    classifier.train(LabeledInstance.from_array(tints, np.array([math.nan, 2]), 1))
    classifier.train(LabeledInstance.from_array(tints, np.array([0, 2]), -1))
    found["rows_learned"] = by_name.rows_learned
    found["errors"] = [
        error_of(as_capymoa, rillet.Braid(), Schema.from_custom(["a", "b"], "b")),
        error_of(as_capymoa, by_name, schema),
        error_of(classifier.predict, first),
        error_of(classifier.predict, Instance.from_array(tints, np.array([2, 1]))),
    ]
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
