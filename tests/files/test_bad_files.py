"""Whatever a file holds, loading it gives a working model or a ModelFileError."""

import copy
import gzip
import os
import pickle
import random
import tracemalloc
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from modelfiles import HEAD, facts, put_together, take_apart

import rillet
from rillet.model.model import runner_of
from rillet.streams.stream import reader_of


def assert_refused(path, cause):
    with pytest.raises(rillet.ModelFileError, match=cause) as caught:
        rillet.load(path)
    assert str(caught.value).startswith(f"{path}: ")


def test_the_documented_format_is_the_real_one(model, path):
    metadata, image = take_apart(path)
    assert image == model.state_bytes()
    assert path.read_bytes().index(image) % 8 == 0
    put_together(path, metadata | {"from a later release": 1}, image)
    assert facts(rillet.load(path)) == facts(model)


def test_a_file_cut_anywhere_is_refused(model, path):
    content = path.read_bytes()
    for length in [*range(1, 40), *range(40, len(content), 97), len(content) - 1]:
        path.write_bytes(content[:length])
        assert_refused(path, "truncated")


def test_a_flipped_bit_is_refused(model, path):
    content = path.read_bytes()
    for position in [*range(HEAD.size), *range(HEAD.size, len(content), 53), len(content) - 1]:
        damaged = bytearray(content)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        assert_refused(path, "checksum" if position >= HEAD.size else ".")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: b"", "empty"),
        (lambda content: b"a,b\n1,2\n", "not a rillet model"),
        (pickle.dumps, "pickle"),
        (gzip.compress, "unpack"),
        (lambda content: content + b"\n", "bytes where"),
    ],
)
def test_a_foreign_file_is_named_for_what_it_is(model, path, change, cause):
    path.write_bytes(change(path.read_bytes()))
    assert_refused(path, cause)


def test_what_is_not_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert_refused(tmp_path / "pipe", "pipe")
    assert_refused(Path("/dev/zero"), "device")
    assert_refused(tmp_path, "folder")
    assert_refused(tmp_path / "absent", "No such file")


@pytest.mark.parametrize("path", [None, 0, b"\x89RILLET\n", "a\0b"])
def test_what_is_not_a_path_is_refused(path):
    with pytest.raises(rillet.ModelFileError, match="name"):
        rillet.load(path)


def test_a_newer_file_asks_for_an_upgrade(model, path):
    metadata, image = take_apart(path)
    put_together(path, b"unreadable", image, version=3)
    assert_refused(path, "version 3.*Upgrade")
    put_together(path, metadata | {"learner": "oracle", "release": "9.0"}, image)
    assert_refused(path, "'oracle'.*Upgrade.*9.0")
    put_together(path, metadata | {"options": metadata["options"] | {"schema": 1}}, image)
    assert_refused(path, "option 'schema'.*Upgrade")
    image[53] += 1
    put_together(path, metadata, image)
    assert_refused(path, "another release")


@pytest.mark.parametrize(
    "text",
    [b"", b"[]", b"\xff", b"{", b"[" * 100_000, b"1" * 100_000],
    ids=lambda text: str(text[:2]),
)
def test_metadata_that_is_no_object_is_refused(model, path, text):
    put_together(path, text, model.state_bytes())
    assert_refused(path, "JSON")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m["names"]["classes"].pop(), "2 of its 3 classes"),
        (lambda m: m["names"]["classes"].append("extra"), "4 of its 3 classes"),
        (lambda m: m["names"]["classes"].append("class 0"), "classes repeat"),
        (lambda m: m["schema"].update(classes=["class 9"]), "too many"),
        (lambda m: m["names"]["categories"]["c0"].pop(), "categories of 'c0'"),
        (lambda m: m["names"]["categories"]["c0"].append("extra"), "categories of 'c0'"),
        (lambda m: m["names"]["categories"].update(x0=["a"]), "not nominal"),
        (lambda m: m["names"]["features"].append("late"), "features repeat"),
        (lambda m: m["schema"]["features"].pop("x0"), "other features"),
        (lambda m: m["schema"]["features"].update(x0="nominal"), "other features"),
        (lambda m: m["schema"]["features"].update(c0="hashed"), "categories of 'c0'"),
        (lambda m: m["options"].update(grace_period=11), "options"),
        (lambda m: m.update(on_full="freeze"), "options"),
        (lambda m: m.update(learner="arf"), "another learner"),
        (lambda m: m.update(budget_bytes=None), "another budget"),
        (lambda m: m.update(schema=None), "no schema"),
        (lambda m: m.update(user_data={"a": "b" * 70_000}), "user_data"),
    ],
)
def test_metadata_must_agree_with_the_image(model, path, change, cause):
    metadata, image = take_apart(path)
    change(metadata)
    put_together(path, metadata, image)
    assert_refused(path, cause)


def test_claimed_sizes_are_not_allocated(model, path):
    metadata, image = take_apart(path)
    metadata["schema"]["spare_features"] = 30_000
    vast = metadata | {"learner": "arf", "options": {"n_trees": 4096}, "budget_bytes": 2**31}
    tracemalloc.start()
    put_together(path, vast, image)
    assert_refused(path, "damaged")
    path.write_bytes(HEAD.pack(b"\x89RILLET\n", 1, 2**32 - 1, 2**64 - 1) + image)
    assert_refused(path, "truncated")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


STRANGE = [
    *(None, True, -1, 0, 3, 2**32, 10**400, 0.5, float("nan"), float("inf"), "", "x0", "hashed"),
    *("a" * 2000, "1e999999999", [], [[]], ["a", "a"], [1, 0], {}, {"type": []}),
    *("tuple", "float", "bytes", "decimal", "datetime", ["os", "system", "x"]),
]


def places(value):
    """Every container and key within a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_any_metadata_is_refused_or_harmless(path):
    labels = ["a", date(2024, 1, 1), (1, Decimal(2)), b"b", 10**30]
    schema = rillet.Schema({"x0": "numeric", "c": labels[:3], "h": "hashed"}, spare_features=2)
    rows = [{"x0": i, "c": label, "h": i, "late": i} for i, label in enumerate(labels)]
    model = rillet.AdaptiveRandomForest(budget="32KiB", schema=schema, n_trees=2)
    model.learn_many(rows, labels)
    runner_of(model).columns = reader_of([({"a": 1}, 0)]).columns
    model.save(path)
    metadata, image = take_apart(path)
    generator, loaded = random.Random(2), 0
    for _ in range(600):
        damaged = copy.deepcopy(metadata)
        container, key = generator.choice(list(places(damaged)))
        container[key] = generator.choice(STRANGE)
        if generator.random() < 0.1:
            del container[key]
        put_together(path, damaged, image)
        with suppress(rillet.ModelFileError):
            survivor = rillet.load(path)
            loaded += 1
            assert len(survivor.predict_proba_one(rows[0])) == len(labels)
            survivor.learn_many(rows, labels)
            survivor.set_budget(runner_of(survivor).state.engine.least_budget())
            survivor.save(path)
    assert 0 < loaded < 200


def test_a_damaged_pickle_is_refused(model):
    image = model.state_bytes()
    with pytest.raises(rillet.ModelFileError, match=r"pickle.*damaged"):
        pickle.loads(pickle.dumps(model).replace(image, image[:4] + bytes(len(image) - 4)))
