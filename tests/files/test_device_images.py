"""The way back: what a device holds becomes a model again."""

import copy
import struct
import zlib

import pytest
from awkward import Case, hasty
from exported import pump

import rillet
from rillet.learners.registry import LEARNERS
from rillet.model.model import runner_of

pytestmark = pytest.mark.filterwarnings("ignore:The dump is a bare image")


def slot(model, sequence):
    """A checkpoint as docs/file-format.md lays it out, in erased flash."""
    image, names = model.state_bytes(), runner_of(model).state.vocabulary.fingerprint()
    head = struct.pack("<4sIIII8x", b"\x89LRC", sequence, len(image), zlib.crc32(image), names)
    return (head + struct.pack("<I", zlib.crc32(head)) + image).ljust(4096, b"\xff")


def taught(model, *rows):
    model = copy.deepcopy(model)
    for valve, label in rows:
        model.learn_one({"heat": 20, "valve": valve}, label)
    return model


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_image_goes_on_learning_under_the_exported_names(learner, tmp_path):
    case = Case(rows=900, classes=2)
    rows, labels, _ = case.generate()
    exported = hasty(LEARNERS[learner], case, slack=3000)
    exported.learn_many(rows[:300], labels[:300])
    exported.save(tmp_path / "exported")
    device = copy.deepcopy(exported)
    device.learn_many(rows[300:600], labels[300:600])
    device.set_budget(device.resource_usage().budget_bytes - 500)
    (tmp_path / "arena.bin").write_bytes(device.state_bytes() + b"\xa5" * 777)

    back = rillet.load(tmp_path / "arena.bin", like=tmp_path / "exported")
    back.save(tmp_path / "back")
    back = rillet.load(tmp_path / "back")
    assert list(back.test_then_train(rows[600:], labels[600:])) == list(
        device.test_then_train(rows[600:], labels[600:])
    )
    assert back.state_bytes() == device.state_bytes()
    assert exported.rows_learned == 300


def test_a_bare_image_is_said_to_have_no_checksum():
    with pytest.warns(rillet.RilletWarning, match="no checksum.*checkpoint"):
        assert rillet.load(pump().state_bytes(), like=pump()).rows_learned == 200


def test_what_the_device_met_first_is_named_by_its_code():
    exported = pump()
    device = taught(exported, ("ajar", "cold"))
    with pytest.warns(rillet.RilletWarning, match="no name"):
        back = rillet.load(device.state_bytes(), like=exported)
    assert back.classes == ["ok", "hot", "class 2"]
    assert back.predict_proba_one({"valve": "category 2"})["class 2"] == pytest.approx(
        device.predict_proba_one({"valve": "ajar"})["cold"]
    )


def test_a_model_that_knows_more_names_gives_those_that_the_image_has():
    device = taught(pump(), ("ajar", "cold"))
    back = rillet.load(device.state_bytes(), like=taught(device, ("stuck", "frozen")))
    assert back.classes == device.classes
    assert (
        taught(back, ("new", "wet")).state_bytes() == taught(device, ("new", "wet")).state_bytes()
    )


def test_the_labels_of_a_model_that_named_none_are_the_firmware_s_numbers():
    exported = rillet.NaiveBayes(schema=rillet.Schema({"heat": "numeric", "valve": "nominal"}))
    device = taught(exported, ("a", "x"), ("b", "y"))
    with pytest.warns(rillet.RilletWarning, match="no name"):
        assert rillet.load(device.state_bytes(), like=exported).classes == [0, 1]


def test_an_export_keeps_the_schema_that_it_was_given(tmp_path):
    schema = rillet.Schema({"heat": "numeric", "valve": ["open"]}, classes=["ok", "hot"])
    rillet.export(rillet.NaiveBayes(), tmp_path, schema=schema)
    device = taught(rillet.NaiveBayes(schema=schema), ("open", "hot"))
    assert rillet.load(slot(device, 1), like=tmp_path / "exported.rillet").predict_one({}) == "hot"


@pytest.mark.parametrize("sequences", [(1, 2), (2**32 - 1, 0)])
def test_the_latest_whole_checkpoint_is_taken(sequences):
    older = pump()
    newer = taught(older, ("open", "ok"))
    slots = [slot(older, sequences[0]), slot(newer, sequences[1])]
    for dump in (b"".join(slots), b"\0" * 64 + b"".join(reversed(slots))):
        assert rillet.load(dump, like=older).rows_learned == 201
    assert rillet.load(slots[1] + slots[0][:500], like=older).rows_learned == 201
    with pytest.warns(rillet.RilletWarning, match="an earlier is used"):
        assert rillet.load(slots[0] + slots[1][:500], like=older).rows_learned == 200


def renamed():
    model = rillet.NaiveBayes(budget=2048)
    model.learn_one({"warmth": 1, "valve": "open"}, "ok")
    return model


def with_classes_swapped():
    return taught(rillet.NaiveBayes(budget=2048), ("open", "hot"), ("shut", "ok"))


@pytest.mark.parametrize(
    ("dump", "said"),
    [
        (lambda: b"", "blank"),
        (lambda: b"\xff" * 4096, "blank"),
        (lambda: pump().state_bytes()[:-8], "not a sound model"),
        (lambda: pump(rillet.HoeffdingTree).state_bytes(), "another learner"),
        (lambda: renamed().state_bytes(), "other features"),
        (lambda: slot(with_classes_swapped(), 1), "not that model's"),
        (lambda: slot(pump(), 1)[:300], "cut short"),
        (lambda: b":020000040800F2\n", "objcopy"),
    ],
)
def test_a_dump_that_cannot_be_used_is_named_with_its_fault(dump, said, tmp_path):
    (tmp_path / "dump.bin").write_bytes(dump())
    with pytest.raises(rillet.ModelFileError, match=rf"dump\.bin: .*{said}"):
        rillet.load(tmp_path / "dump.bin", like=pump())


def test_files_and_dumps_are_not_mistaken_for_each_other(tmp_path):
    pump().save(tmp_path / "model")
    (tmp_path / "image").write_bytes(pump().state_bytes())
    with pytest.raises(rillet.ModelFileError, match="Leave out like"):
        rillet.load(tmp_path / "model", like=pump())
    for image in (tmp_path / "image", pump().state_bytes()):
        with pytest.raises(rillet.ModelFileError, match="like=MODEL"):
            rillet.load(image)
    with pytest.raises(rillet.ModelFileError, match="no features"):
        rillet.load(tmp_path / "image", like=rillet.NaiveBayes())
