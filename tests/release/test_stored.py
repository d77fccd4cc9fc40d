"""What users stored with any release opens whole. Never make these files again: mend the code."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from release.pin import FED_ROWS, FEEDS, LABELS, LATER, LEARNED, PROBED, answers, behaviour, load

import rillet
from rillet.learners.registry import ALL_LEARNERS

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.jsonl"))
PINNED = [
    pytest.param(folder, each, id=f"{folder.name}/{each['file']}")
    for folder in RELEASES
    for each in map(json.loads, (folder / "expected.jsonl").read_text().splitlines())
]
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
with_feeds = pytest.mark.parametrize("folder", RELEASES[1:], ids=lambda folder: folder.name)


def configurations(study):
    return pd.read_csv(study / "tables/appendix-configurations.csv", engine="pyarrow")


def test_this_release_is_pinned_with_every_learner():
    folder = Path(__file__).with_name(rillet.__version__)
    pinned = {case.values[1]["facts"]["learner"] for case in PINNED if case.values[0] == folder}
    fed = {rillet.load(folder / "feeds" / f"{name}.rillet").name for name in FEEDS}
    assert pinned | fed == set(ALL_LEARNERS)


@pytest.mark.parametrize(("folder", "pinned"), PINNED)
@pytest.mark.filterwarnings("ignore:The dump is a bare image")
def test_a_stored_model_predicts_as_it_did_and_goes_on_learning(folder, pinned, tmp_path):
    neural = pinned["facts"]["learner"] == "attenmlp"
    if neural:
        pytest.importorskip("torch", reason="the neural extra is missing")
    model = load(folder, pinned["file"])
    facts, shares, accuracy = behaviour(model, list(rillet.open_stream(folder / "rows.csv")))

    # A later release may have more options.
    facts["options"] = {key: facts["options"][key] for key in pinned["facts"]["options"]}
    if facts["learner"] == "braid" and folder.name == "0.1.0":
        # Its image is migrated, and it then has other experts.
        assert np.mean(np.equal(facts["labels"], pinned["facts"]["labels"])) >= 0.95
        assert np.abs(np.subtract(shares, pinned["probabilities"])).mean() < 0.05
        facts["labels"] = pinned["facts"]["labels"]
    else:
        assert np.allclose(shares, pinned["probabilities"], rtol=0, atol=1e-4 if neural else 1e-6)
    assert facts == pinned["facts"]
    assert accuracy >= pinned["floor"]
    model.save(tmp_path / "again.rillet")
    assert rillet.load(tmp_path / "again.rillet").state_bytes() == model.state_bytes()


@each_release
def test_labels_and_categories_keep_their_types(folder):
    model = rillet.load(folder / "typed.rillet")
    assert [repr(model.predict_one({"kind": each})) for each in LABELS] == list(map(repr, LABELS))


@each_release
def test_a_stored_model_reads_dates_and_commas_as_it_did(folder, rillet):
    done = rillet("predict", folder / "log.csv", "--model", folder / "log.rillet", "--proba")
    answers, pinned = pd.read_csv(io.StringIO(done.out)), pd.read_csv(folder / "log-answers.csv")
    assert list(answers) == list(pinned)
    if folder.name != "0.1.0":  # The model is a Braid, and that release's are migrated.
        pd.testing.assert_frame_equal(answers, pinned, rtol=0, atol=1e-6)
    assert (answers["prediction"] == pinned["prediction"]).mean() > 0.97
    assert (answers.iloc[:, 1:] - pinned.iloc[:, 1:]).abs().mean(axis=None) < 0.05
    assert (answers["prediction"] == pd.read_csv(folder / "log.csv", sep=";")["state"]).mean() > 0.9


@each_release
def test_a_stored_study_file_plans_the_runs_that_it_did(folder, rillet):
    planned = rillet("study", "run", folder / "study.toml", "--dry-run", "--json").json["runs"]
    assert len(planned) == len(list(folder.glob("study/results/*")))


@each_release
def test_a_stored_feed_resumes_where_it_stopped(folder, rillet):
    shutil.copy(folder / "models" / "feed.rillet", ".")
    shutil.copy(folder / "rows.csv", ".")
    done = rillet("learn", "rows.csv", "--model", "feed.rillet")

    assert (done.status, len(done.out.splitlines())) == (0, 1 + PROBED + LATER)
    assert rillet("inspect", "feed.rillet", "--json").json["rows_learned"] == (
        LEARNED + PROBED + LATER
    )


@each_release
def test_a_stored_study_is_reported_whole(folder, rillet, tmp_path):
    study = shutil.copytree(folder / "study", tmp_path / "study")
    assert rillet("study", "report", study).status == 0

    results = pq.read_table(study / "results").to_pylist()
    stored = [(run["learner"], run["accuracy"]) for run in results if run["compliant"]]
    shown = configurations(study)
    assert len(results) == 8
    assert sorted(zip(shown["Learner"], shown["Accuracy"], strict=True)) == sorted(stored)


@each_release
def test_a_stored_feed_comes_to_know_its_file_by_all_its_rows(folder, rillet):
    shutil.copy(folder / "models" / "feed.rillet", ".")
    header, *rows = (folder / "rows.csv").read_text().splitlines()
    read = rillet("inspect", "feed.rillet", "--json").json["rows_read"]
    for kept, answered in ((rows[:read], 0), (rows[50 : read + 20], 20)):
        Path("rows.csv").write_text("\n".join([header, *kept, ""]))
        done = rillet("learn", "rows.csv", "--model", "feed.rillet")
        assert (done.status, len(done.out.splitlines())) == (0, 1 + answered)


@with_feeds
@pytest.mark.parametrize("name", FEEDS)
def test_a_stored_feed_of_any_kind_answers_as_it_did_and_loses_no_row(folder, name, rillet):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    found = pd.read_csv(io.StringIO(rillet(*answers(name)).out))
    pd.testing.assert_frame_equal(found, pd.read_csv(f"feeds/{name}.csv"), rtol=0, atol=1e-6)

    assert rillet("learn", FEEDS[name][0], "--model", f"feeds/{name}.rillet").status == 0
    ends = json.loads(Path("feeds/ends.json").read_text())
    assert rillet("inspect", f"feeds/{name}.rillet", "--json").json["rows_learned"] == ends[name]


@with_feeds
def test_a_stored_feed_rolls_back_to_a_kept_checkpoint(folder, rillet):
    shutil.copytree(folder / "feeds", ".", dirs_exist_ok=True)
    before = rillet("inspect", "events.rillet", "--json").json
    assert rillet("rollback", "events.rillet").status == 0
    after = rillet("inspect", "events.rillet", "--json").json
    assert 0 < after["rows_learned"] < before["rows_learned"] < before["rows_read"] == FED_ROWS


@with_feeds
def test_a_stored_study_of_regressors_is_reported_whole(folder, rillet):
    study = shutil.copytree(folder / "regression-study", Path("study"))
    assert rillet("study", "report", study).status == 0
    shown = configurations(study)
    assert sorted(shown["RMSE"]) == sorted(pq.read_table(study / "results")["rmse"].to_pylist())
