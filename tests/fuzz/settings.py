"""Small texts: schemas, sizes, --set, study files, and the plan and results in a study's folder."""

import json
import shutil
from contextlib import suppress

from fuzz.choices import Choices, random_seeds

import rillet
from rillet.budget import parse_budget
from rillet.catalogue import own_learner
from rillet.cli.flags import Policy
from rillet.cli.plans import plan_runs
from rillet.learners.registry import LEARNERS
from rillet.limits import MAX_BUDGET
from rillet.report.study.coverage import coverage
from rillet.report.study.ranks import score_tables
from rillet.streams import Drift
from rillet.study.definition import read_definition
from rillet.study.findings import Findings
from rillet.study.plan import Configuration, PlannedLearner, PlannedStream, StudyPlan
from rillet.study.records import record_of
from rillet.study.running import planned_learners
from rillet.study.store import Store

_SCHEMA = {
    "features": {"a": "numeric", "b": ["u", 2], "c": "hashed"},
    "target": "y",
    "classes": ["p", 1.5],
    "spare_features": 1,
}
_STUDY = b"""streams = ["sea", { source = "a.csv", max_rows = 9, ignore = "id" }]
learners = ["ht", { name = "arf", budgets = "8KiB", policies = ["adapt"] }]
budgets = [4096, "1.5 MiB", "none"]
seeds = [1, 2]
configurations = 3
[options]
grace_period = { min = 10, max = 500, log = true }
[options.arf]
lambda_param = { min = 1.0, max = 6.0 }
n_trees = [2, "none"]
[limits]
time = "5min"
memory = "2GB"
"""
_ROWS = [{"a": i % 3, "b": "uv"[i % 2], "c": i} for i in range(12)]
_MOST_CONFIGURATIONS = 50


def read_setting(data, folder):
    choices = Choices(data)
    with suppress(rillet.RilletError):
        choices.one_of(_READERS)(choices, folder)


def seeds(random):
    options = [
        bytes([3, index]) + f"{name}={value}".encode()
        for index, learner in enumerate(LEARNERS.values())
        for name, value in learner().options.items()
    ]
    sizes = [b"\2" + size for size in (b"128KiB", b"1.5 MiB", b"64kB", b"none", b".5g")]
    written = [b"\0" + json.dumps(_SCHEMA).encode(), b'\0{"features": 3}', b"\4" + _STUDY] * 8
    built = random_seeds(random, [b"\1", b"\5", b"\6"] * 4, 30)
    return [*random.sample(options, 30), *sizes, *written, *built]


def _written_schema(choices, folder):
    _check_schema(choices.rest(), folder)


def _edited_schema(choices, folder):
    _check_schema(json.dumps(choices.edited(_SCHEMA)).encode(), folder)


def _check_schema(content, folder):
    (path := folder / "schema.json").write_bytes(content)
    schema = rillet.Schema.load(path)
    schema.save(path)
    assert rillet.Schema.load(path) == schema
    model = rillet.NaiveBayes(budget="8KiB", schema=schema)
    model.learn_many(_ROWS, ["p"] * len(_ROWS))
    model.save(folder / "model.rillet")
    assert rillet.load(folder / "model.rillet").schema == schema


def _size(choices, folder):
    size = parse_budget(choices.rest().decode(errors="surrogateescape"))
    assert size is None or (0 <= size <= MAX_BUDGET and parse_budget(str(size)) == size)


def _options(choices, folder):
    learner = choices.one_of(list(LEARNERS))
    settings = choices.rest().decode(errors="surrogateescape").split("\n")
    (plan,) = plan_runs([learner], ["16KiB"], Policy.ADAPT, settings, 1)
    model = own_learner(plan.learner).model(plan, None)
    model.learn_many(_ROWS, [row["a"] for row in _ROWS])
    model.save(folder / "model.rillet")
    assert rillet.load(folder / "model.rillet").options == model.options


def _study_file(choices, folder):
    (path := folder / "study.toml").write_bytes(choices.rest())
    definition = read_definition(path)
    # Nothing that the file names is opened or imported: no stream, and no one else's learner.
    is_own = all(each.name in LEARNERS for each in definition.learners)
    if is_own and definition.configurations <= _MOST_CONFIGURATIONS:
        planned_learners(definition, path)


def _study_plan(choices, folder):
    study = _copy_of_study(folder)
    plan = choices.edited(json.loads((study / "study.json").read_bytes()))
    (study / "study.json").write_text(json.dumps(plan))
    found = Findings(study)
    coverage(found)  # The other chapters take seconds to draw.
    for table in score_tables(found):
        table.csv(), table.latex()


def _study_records(choices, folder):
    study = _copy_of_study(folder)
    file = choices.one_of([*sorted((study / "results").iterdir()), study / ".index"])
    file.write_bytes(choices.damaged(file.read_bytes()))
    # A result has no checksum, so one that still parses may hold anything, and is not reported on.
    store = Store(study)
    for key in store.summaries():
        store.read(key)


def _copy_of_study(folder):
    if not (sound := folder / "sound").exists():
        make_study(Store(sound))
    shutil.rmtree(study := folder / "study", ignore_errors=True)
    return shutil.copytree(sound, study)


def make_study(store):
    learner = PlannedLearner("ht", "1", True, [4096, None], ["freeze"], [Configuration("{}", True)])
    stream = PlannedStream("sea", "0", None, 20, 3, False, [Drift(10, 1)])
    plan = StudyPlan("study", [stream], [learner], [1], 0, None)
    measures = {"status": "finished", "compliant": True, "accuracy": 0.5, "joules": 1.0}
    measures |= {"initial_bytes": 8, "peak_bytes": 20, "size_method": "reported"}
    for trace in ("rows", "used_bytes", "peak_bytes", "latency_ns", "predict_ns"):
        measures[f"trace_{trace}"] = [10, 20]
    with store.held():
        store.save_plan(plan)
        for sweep in plan.sweeps():
            store.save(record_of(sweep.runs[0], 0, measures))


_READERS = [
    *(_written_schema, _edited_schema, _size, _options),
    *(_study_file, _study_plan, _study_records),
]
