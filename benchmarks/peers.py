"""MOA and River, each timed on rows that are already in its own form."""

import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from common import FORESTS, MEMBERS

from rillet.streams.stream import Stream

# One pass with a fresh model: (seconds, accuracy).
Pass = Callable[[], tuple[float, float]]

NAMES_IN_CAPYMOA = {
    "ht": "HoeffdingTree",
    "hat": "HoeffdingAdaptiveTree",
    "efdt": "EFDT",
    "plastic": "PLASTIC",
    "arf": "AdaptiveRandomForestClassifier",
    "srp": "StreamingRandomPatches",
}


def for_learner(learner: str) -> dict[str, Callable[[str, Stream], Pass]]:
    if learner == "braid":
        return {"MOA's ARF": lambda _, stream: moa("arf", stream)}
    return {"MOA": moa} | ({"River": river} if learner in ("ht", "arf") else {})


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
    from capymoa.stream import ARFFStream

    with tempfile.TemporaryDirectory() as folder:
        _write_arff(stream, path := Path(folder, "rows.arff"))
        yield ARFFStream(str(path))


def moa(learner: str, stream: Stream) -> Pass:
    """MOA's own evaluation loop, inside the JVM, with CapyMOA's default options."""
    from capymoa import classifier
    from capymoa.evaluation import ClassificationEvaluator
    from jpype import JClass

    with in_capymoa(stream) as parsed:
        schema, source = parsed.get_schema(), parsed.moa_stream
        rows = JClass("com.yahoo.labs.samoa.instances.Instances")(source.getHeader(), 0)
        while source.hasMoreInstances():
            rows.add(source.nextInstance().getData())

    def one_pass() -> tuple[float, float]:
        options = {"ensemble_size": MEMBERS} if learner in FORESTS else {}
        model = getattr(classifier, NAMES_IN_CAPYMOA[learner])(schema, **options)
        scores = ClassificationEvaluator(schema=schema)
        cached = JClass("moa.streams.CachedInstancesStream")(rows)
        loops = JClass("moa.evaluation.EfficientEvaluationLoops")
        began = time.thread_time()
        loops.PrequentialEvaluation(
            cached, model.moa_learner, scores.moa_basic_evaluator, None, -1, 10**9, False, False
        )
        return time.thread_time() - began, scores.accuracy() / 100

    return one_pass


def river(learner: str, stream: Stream) -> Pass:
    """River's Rust trees. A nominal column would turn them off, so categories are numbered."""
    from river import forest, tree

    numbers: dict[str, dict[Hashable, float]] = {
        feature.name: {} for feature in stream.schema.features if feature.kind != "numeric"
    }
    rows: list[tuple[dict[str, Any], Any]] = []
    for x, y in stream:
        for name, known in numbers.items():
            x[name] = known.setdefault(x[name], float(len(known)))
        rows.append((x, y))

    def one_pass() -> tuple[float, float]:
        model = (
            tree.HoeffdingTreeClassifier()
            if learner == "ht"
            else forest.ARFClassifier(n_models=MEMBERS, seed=1)
        )
        hits = 0
        began = time.thread_time()
        for x, y in rows:
            hits += model.predict_one(x) == y
            model.learn_one(x, y)
        return time.thread_time() - began, hits / len(rows)

    return one_pass
