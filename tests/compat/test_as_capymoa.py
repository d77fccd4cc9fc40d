import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from rillet import load, open_stream
from rillet.cli import main
from rillet.learners.registry import LEARNERS
from rillet.rows.cells import canonical

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (find_spec("capymoa") and shutil.which("java")), reason="needs capymoa and Java"
    ),
]

SESSION = Path(__file__).with_name("capymoa_session.py")


@pytest.fixture(scope="module")
def arff(tmp_path_factory):
    path = tmp_path_factory.mktemp("capymoa") / "rows.arff"
    with pytest.raises(SystemExit):
        main(["streams", "write", "agr-abrupt", str(path), "--max-rows", "500"])
    return path


@pytest.fixture(scope="module")
def found(arff):
    output = subprocess.check_output([sys.executable, SESSION, arff], text=True)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("name", LEARNERS)
def test_prequential_evaluation_gives_the_bare_models_predictions(name, arff, found):
    saved = load(arff.with_name(f"{name}.rillet"))
    bare = LEARNERS[name](budget="32KiB", schema=saved.schema)
    X, y = zip(*open_stream(arff), strict=True)
    labels = list(map(canonical, bare.test_then_train(X, y)))
    assert saved.state_bytes() == bare.state_bytes()
    assert list(map(canonical, found["runs"][name]["labels"])) == labels
    # CapyMOA takes the first row's None for class 0.
    scored = [label or canonical(saved.classes[0]) for label in labels]
    hits = sum(label == canonical(truth) for label, truth in zip(scored, y, strict=True))
    assert found["runs"][name]["accuracy"] == pytest.approx(100 * hits / len(y))


def test_a_pickle_predicts_the_same_and_the_parameters_build_a_fresh_model(found):
    original, copy = found["shares"]
    assert original == copy
    assert sum(original) == pytest.approx(1)
    assert found["same_schema"]
    assert found["rebuilt"] == [None, 32768]


def test_a_trained_model_is_matched_by_name_or_position_and_skips_unlabelled_rows(found):
    assert found["trained"] == [[0, 1], [0, 1]]
    assert found["rows_learned"] == 3


def test_a_schema_that_does_not_suit_is_explained(found):
    causes = ["nominal target", "None of the stream's attributes", "9 values", "index of tint is 2"]
    for cause, error in zip(causes, found["errors"], strict=True):
        assert cause in error


def test_java_starts_where_the_temporary_folder_has_a_space(arff, tmp_path):
    (folder := tmp_path / "my files").mkdir()
    command = [sys.executable, "-m", "rillet", "evaluate", arff, "--json"]
    output = subprocess.check_output(
        [*command, "--learner", "capymoa:HoeffdingTree"], env=os.environ | {"TMPDIR": str(folder)}
    )
    assert json.loads(output)["runs"][0]["size_method"] == "java-graph"
