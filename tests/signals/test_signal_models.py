"""A front end as a part of a model."""

import copy
import pickle

import numpy as np
import pytest
from recordings import CHANNELS, labelled_lines, signal, write_folder

import rillet
from rillet import FrontEnd, Schema
from rillet.learners.registry import LEARNERS

FRONT_END = FrontEnd(CHANNELS, 64, 24, compact=True)


@pytest.fixture
def command(rillet):
    return rillet


def samples():
    for line in labelled_lines()[1:]:
        *values, label = line.strip().split(",")
        yield list(map(float, values)), label or None


def teach(model, some):
    for values, label in some:
        if (window := model.push(values, label)) and window.y is not None:
            model.learn_one(*window)
    return model


def new(learner=rillet.Braid, front_end=FRONT_END, budget="16KiB"):
    return learner(budget=budget, schema=Schema(front_end))


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_the_budget_holds_both_parts_and_a_refusal_names_them(learner):
    with pytest.raises(rillet.BudgetError) as refusal:
        new(learner, budget=1000)
    least, share = refusal.value.required_bytes, FRONT_END.nbytes
    assert f"{share} for the front end" in str(refusal.value)
    assert f"{least - share} for the learner" in str(refusal.value)
    with pytest.raises(rillet.BudgetError):
        new(learner, budget=least - 1)

    budget = least + 3005
    model = teach(new(learner, budget=budget), samples())
    alone = learner(budget=budget - share, schema=Schema(FRONT_END.feature_names))
    usage = model.resource_usage()
    assert usage.initial_bytes == alone.resource_usage().initial_bytes + share
    assert len(model.state_bytes()) == usage.used_bytes <= usage.peak_bytes <= budget
    # Firmware starts the front end in a budget's odd bytes.
    assert usage.used_bytes % 8 == usage.peak_bytes % 8 == least % 8 == 0
    model.set_budget(usage.used_bytes)
    assert model.resource_usage().budget_bytes == usage.used_bytes
    with pytest.raises(rillet.BudgetError, match="for the front end"):
        model.set_budget(share)


def test_pushing_gives_the_windows_of_transform_with_the_labels_that_they_share():
    model, (values, labels) = new(), zip(*samples(), strict=True)
    windows = [w for w in map(model.push, values, labels) if w]
    assert [list(w.x.values()) for w in windows] == FRONT_END.transform(values).tolist()
    assert tuple(windows[0].x) == FRONT_END.feature_names
    spans = (set(labels[start : start + 64]) for start in range(0, len(labels) - 63, 24))
    assert [w.y for w in windows] == [span.pop() if len(span) == 1 else None for span in spans]
    assert model.rows_learned == 0


@pytest.mark.parametrize("cut", [1, 63, 64, 181, 455])
def test_saving_or_copying_in_mid_window_changes_nothing(cut, tmp_path):
    given = [([v / 7 for v in values], label) for values, label in samples()]
    whole, part = teach(new(), given), teach(new(), given[:cut])
    part.save(tmp_path / "m")
    for twin in (
        rillet.load(tmp_path / "m"),
        copy.deepcopy(part),
        pickle.loads(pickle.dumps(part)),
    ):
        assert twin.schema == whole.schema
        assert teach(twin, given[cut:]).state_bytes() == whole.state_bytes()


def test_a_new_recording_drops_the_samples_so_far():
    model = new()
    assert not any(model.push(each) for each in signal("wave", 63))
    model.new_recording()
    assert [bool(model.push(each)) for each in signal("rest", 64)] == [False] * 63 + [True]


def test_a_sample_is_a_dict_or_a_list():
    by_name, by_position = new(), new()
    for ax, _, az in signal("wave", 64):
        named = by_name.push({"az": az, "time": "noon", "ax": ax})
        listed = by_position.push([ax, None, az])
    np.testing.assert_equal(named, listed)
    for bad, said in [([1, 2], "3 channels"), ({"x": 1}, "none of the"), ([1, 2, "a"], "'a'")]:
        with pytest.raises(rillet.StreamError, match=said):
            by_name.push(bad)
    with pytest.raises(rillet.StreamError, match="no front end"):
        rillet.Braid().push([1])


def test_evaluating_gives_a_new_model_the_front_end_and_the_command_s_bytes(command, tmp_path):
    write_folder(tmp_path / "takes")
    options = "--label-from", "file", "--window", 64, "--budget", "16KiB"
    assert command("evaluate", "takes", *options, "--save", "cli.rillet").status == 0
    model, stream = rillet.Braid(), rillet.open_stream("takes", window=64, label_from="file")

    result = rillet.evaluate(model, stream, budget="16KiB")

    assert model.state_bytes() == rillet.load("cli.rillet").state_bytes()
    assert (result.rows, result.stream.window, result.stream.hop) == (6 * 5, 64, 32)
    assert rillet.evaluate(model, "takes", learn=False).accuracy == 1
    assert rillet.evaluate(model, "takes/wave.01.csv").rows == 5
    with pytest.raises(rillet.OptionError, match="has a window of 64"):
        rillet.evaluate(model, rillet.open_stream("takes", window=32, label_from="file"))


@pytest.mark.parametrize("has_target", [True, False])
def test_a_model_with_its_schema_given_remembers_how_its_stream_was_read(tmp_path, has_target):
    stream = rillet.open_stream(write_folder(tmp_path / "takes"), window=64, label_from="file")
    model = rillet.Braid(schema=stream.schema if has_target else Schema(stream.schema.front_end))
    rillet.evaluate(model, stream)
    model.save(tmp_path / "m")
    assert rillet.evaluate(rillet.load(tmp_path / "m"), tmp_path / "takes", learn=False).rows == 30


def test_a_learner_from_elsewhere_is_charged_for_the_front_end(tmp_path):
    class Last:
        label = None

        def predict_one(self, x):
            return self.label

        def learn_one(self, x, y):
            self.label = y

    stream = rillet.open_stream(write_folder(tmp_path), window=64, label_from="file")
    share = stream.schema.front_end.nbytes
    assert rillet.evaluate(Last(), stream).peak_bytes >= share
    with pytest.raises(rillet.BudgetError, match=f"front end takes {share}"):
        rillet.evaluate(Last(), stream, budget=share)


def test_only_a_file_with_a_front_end_needs_a_newer_reader(tmp_path):
    for version, model in {1: rillet.Braid(schema=Schema(3)), 2: new()}.items():
        model.save(tmp_path / "m")
        assert (tmp_path / "m").read_bytes()[8] == version


def test_another_window_or_hop_is_another_model():
    first = teach(new(), samples())
    for other in (FrontEnd(CHANNELS, 128, 24, compact=True), FrontEnd(CHANNELS, 64, compact=True)):
        with pytest.raises(rillet.ModelFileError, match="other features"):
            rillet.load(first.state_bytes(), like=new(front_end=other))
    with pytest.warns(rillet.RilletWarning):
        again = rillet.load(first.state_bytes(), like=first)
    assert again.state_bytes() == first.state_bytes()
    assert again.resource_usage() == first.resource_usage()


def test_inspect_shows_it(command):
    teach(new(), samples()).save("m")
    facts = command("inspect", "m", "--json").json
    assert facts["front_end"]["window"] == 64
    assert facts["parts"]["front end"] == facts["front_end"]["bytes"] == FRONT_END.nbytes
    assert sum(facts["parts"].values()) == facts["used_bytes"]
    assert "ax.band3" in command("inspect", "m").out


def test_a_schema_file_can_have_it(command, tmp_path):
    schema = Schema(FrontEnd(["az", "ax"], 32), target="activity", classes=["wave", "rest"])
    schema.save("s.json")
    assert Schema.load("s.json") == schema
    (tmp_path / "a.csv").write_text("".join(labelled_lines()))
    for _ in range(2):
        assert command("learn", "a.csv", "--model", "m", "--schema", "s.json").status == 0
    assert command("inspect", "m", "--json").json["front_end"]["channels"] == ["az", "ax"]
