"""The contenders, each timed on rows that are already in its own form."""

import pickle
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import rillet
from benchmarks.data import Preloaded
from rillet.compat import jvm
from rillet.learners.native import NativeLearner
from rillet.learners.registry import LEARNERS
from rillet.streams.stream import Stream

# The learners that a peer has too.
TREES = ("ht", "hat", "efdt", "plastic")
FORESTS = ("arf", "srp")
ENSEMBLES = (*FORESTS, "shrubs")
MEMBERS = 15


class Outcome(NamedTuple):
    rows_per_second: float
    accuracy: float
    final_bytes: int


# One pass with a fresh model.
Pass = Callable[[], Outcome]

NAMES_IN_CAPYMOA = {
    "ht": "HoeffdingTree",
    "hat": "HoeffdingAdaptiveTree",
    "efdt": "EFDT",
    "plastic": "PLASTIC",
    "arf": "AdaptiveRandomForestClassifier",
    "srp": "StreamingRandomPatches",
    "sgbt": "StreamingGradientBoostedTrees",
    "sam-knn": "SAMkNN",
}


def unbounded(learner: str) -> NativeLearner:
    """A model with the options that its peers are given."""
    options = {"n_trees": MEMBERS} if learner in ENSEMBLES else {}
    return LEARNERS[learner](budget=None, **options)


def cpu_seconds(result: rillet.Result) -> float:
    """Its ``seconds`` are by the clock, which also counts the time that other programs took."""
    return result.energy["cpu_seconds"]


def native(learner: str, stream: Stream) -> Pass:
    def one_pass() -> Outcome:
        model = rillet.Braid(budget="128KiB") if learner == "braid" else unbounded(learner)
        result = rillet.evaluate(model, in_memory)
        speed = result.stream.rows / cpu_seconds(result)
        return Outcome(speed, result.accuracy, result.final_bytes)

    in_memory = Preloaded(stream)
    return one_pass


def native_on_dicts(learner: str, stream: Stream) -> Pass:
    rows = list(stream)

    def one_pass() -> Outcome:
        model = type(unbounded(learner))(budget=None, schema=stream.schema)
        return Outcome(*_python_loop(model, rows), model.resource_usage().used_bytes)

    return one_pass


def _python_loop(model: Any, rows: list[tuple[dict[str, Any], Any]]) -> tuple[float, float]:
    hits = 0
    began = time.thread_time()
    for x, y in rows:
        hits += model.predict_one(x) == y
        model.learn_one(x, y)
    return len(rows) / (time.thread_time() - began), hits / len(rows)


def _write_arff(stream: Stream, path: Path) -> None:
    rows = list(stream)
    nominal = [feature.name for feature in stream.schema.features if feature.kind != "numeric"]
    declared = {name: sorted({str(x[name]) for x, _ in rows}) for name in nominal}
    with path.open("w") as file:
        file.write("@relation rows\n")
        for name in rows[0][0]:
            kind = "{" + ",".join(declared[name]) + "}" if name in declared else "numeric"
            file.write(f"@attribute {name} {kind}\n")
        labels = ",".join(sorted({str(y) for _, y in rows}))
        file.write(f"@attribute label {{{labels}}}\n@data\n")
        file.writelines(",".join(map(str, [*x.values(), y])) + "\n" for x, y in rows)


@contextmanager
def in_capymoa(stream: Stream) -> Iterator[Any]:
    jvm.classifiers()
    from capymoa.stream import ARFFStream

    with tempfile.TemporaryDirectory() as folder:
        _write_arff(stream, path := Path(folder, "rows.arff"))
        yield ARFFStream(str(path))


def moa(learner: str, stream: Stream, members: int = MEMBERS) -> Pass:
    """MOA's own evaluation loop, inside the JVM, with CapyMOA's default options."""
    classifier = jvm.classifiers()
    from capymoa.evaluation import ClassificationEvaluator
    from jpype import JClass

    with in_capymoa(stream) as parsed:
        schema, source = parsed.get_schema(), parsed.moa_stream
        rows = JClass("com.yahoo.labs.samoa.instances.Instances")(source.getHeader(), 0)
        while source.hasMoreInstances():
            rows.add(source.nextInstance().getData())

    def one_pass() -> Outcome:
        options = {"ensemble_size": members} if learner in FORESTS else {}
        model = getattr(classifier, NAMES_IN_CAPYMOA[learner])(schema, **options)
        scores = ClassificationEvaluator(schema=schema)
        cached = JClass("moa.streams.CachedInstancesStream")(rows)
        loops = JClass("moa.evaluation.EfficientEvaluationLoops")
        began = time.thread_time()
        loops.PrequentialEvaluation(
            cached, model.moa_learner, scores.moa_basic_evaluator, None, -1, 10**9, False, False
        )
        speed = rows.numInstances() / (time.thread_time() - began)
        return Outcome(speed, scores.accuracy() / 100, int(model.moa_learner.measureByteSize()))

    return one_pass


def capymoa_shrubs(learner: str, stream: Stream) -> Pass:
    """It is written in Python, over scikit-learn."""
    with in_capymoa(stream) as parsed:
        schema, rows = parsed.get_schema(), list(parsed)
    from capymoa.classifier import ShrubsClassifier

    def one_pass() -> Outcome:
        model, hits = ShrubsClassifier(schema, l_ensemble_reg=MEMBERS), 0
        began = time.thread_time()
        for row in rows:
            hits += model.predict(row) == row.y_index
            model.train(row)
        speed = len(rows) / (time.thread_time() - began)
        return Outcome(speed, hits / len(rows), len(pickle.dumps(model.estimators_)))

    return one_pass


def river(learner: str, stream: Stream) -> Pass:
    """River's Rust trees. A nominal column would turn them off, so categories are numbered."""
    from river import ensemble, forest, tree

    numbers: dict[str, dict[Hashable, float]] = {
        feature.name: {} for feature in stream.schema.features if feature.kind != "numeric"
    }
    rows: list[tuple[dict[str, Any], Any]] = []
    for x, y in stream:
        for name, known in numbers.items():
            x[name] = known.setdefault(x[name], float(len(known)))
        rows.append((x, y))

    def one_pass() -> Outcome:
        model = {
            "ht": tree.HoeffdingTreeClassifier,
            "arf": lambda: forest.ARFClassifier(n_models=MEMBERS, seed=1),
            "srp": lambda: ensemble.SRPClassifier(n_models=MEMBERS, seed=1),
        }[learner]()
        return Outcome(*_python_loop(model, rows), len(pickle.dumps(model)))

    return one_pass
