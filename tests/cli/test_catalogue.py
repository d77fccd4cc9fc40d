"""A learner's name works in every command that can run it, and any other says which can."""

import pytest

import rillet as library


@pytest.mark.parametrize("name", ["river:ht", "python:evaluation.toys:Frequencies"])
def test_other_peoples_learners_run_by_segments(rillet, rain, name):
    tree = pytest.importorskip("river.tree", reason="the river extra is missing")
    from evaluation.toys import Frequencies

    model = (
        Frequencies()
        if "python" in name
        else tree.HoeffdingTreeClassifier(nominal_attributes=["site"])
    )
    (run,) = rillet("segments", rain, "--learner", name, "--segment-rows", 500, "--json").json[
        "runs"
    ]
    for learner in (model, name):
        (same,) = library.evaluate_segments(learner, rain, segment_rows=500).runs
        assert (run["error"], run["mean_log_loss"]) == (None, same.mean_log_loss)
    assert run["learner"] == name


def test_the_control_without_attention_is_scored_saved_and_resumed(rillet, rain):
    pytest.importorskip("torch", reason="the neural extra is missing")
    quick = "--set", "epochs=1", "--budget", "64KiB", "--max-rows"
    control = rillet("evaluate", rain, "--learner=mlp-warm", *quick, 100, "--save", "m", "--json")
    spelled = rillet(
        "evaluate", rain, "--learner=attenmlp", "--set=attention=false", *quick, 100, "--json"
    )
    assert control.json["runs"][0]["learner"] == "mlp-warm"
    assert control.json["runs"][0]["log_loss"] == spelled.json["runs"][0]["log_loss"]
    assert rillet("learn", rain, "--model", "m", "--learner=mlp-warm", *quick, 120).status == 0
    assert library.load("m").rows_learned == 120

    library.neural.AttenMLP().save("attentive")
    refused = rillet("learn", rain, "--model", "attentive", "--learner=mlp-warm")
    assert (refused.status, "conflicts" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("command", "way_out"),
    [
        ("evaluate rain.csv --learner lightgbm", "rillet segments"),
        ("learn rain.csv --model m --learner mlp", "rillet segments"),
        ("learn rain.csv --model m --learner python:evaluation.toys:Hoarder", "rillet evaluate"),
        ("recommend rain.csv --budget 8K --learner mlp-warm", "rillet evaluate"),
    ],
)
def test_a_learner_that_a_command_cannot_run_is_sent_to_one_that_can(
    rillet, rain, command, way_out
):
    done = rillet(*command.split())
    assert (done.status, done.out, way_out in done.err) == (2, "", True)
