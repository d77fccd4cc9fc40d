import numpy as np
import pytest

from rillet.errors import StreamError
from rillet.limits import MAX_CLASSES, MAX_FEATURES
from rillet.schema import Feature, Schema


def test_the_ways_to_list_features_agree():
    expected = (Feature("x0"), Feature("x1", "nominal"), Feature("x2", "hashed"))
    assert Schema(expected).features == expected
    assert Schema(3, nominal=["x1"], hashed="x2").features == expected
    assert Schema({"x0": "numeric", "x1": "nominal", "x2": "hashed"}).features == expected


def test_a_schema_survives_its_file(tmp_path):
    schema = Schema(
        {"b": "numeric", "a": ["r\u00f8d", 2, 2.5], "id": "hashed"},
        target="y",
        classes=np.arange(3),
        spare_features=2,
    )
    schema.save(tmp_path / "schema.json")
    assert Schema.load(tmp_path / "schema.json") == schema
    assert [type(label) for label in schema.classes] == [int] * 3


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ([], {}, "no features"),
        ("abc", {}, "must be a list"),
        (["a", "a"], {}, "named 'a'"),
        ({"a": "prose"}, {}, "unknown kind 'prose'"),
        ({"a": [1, "1.0"]}, {}, "repeat 1"),
        ({"a": [None]}, {}, "cannot include None"),
        ({"a": range(513)}, {}, "limit of 512"),
        (["speed"], {"nominal": ["sped"]}, "Did you mean 'speed'"),
        (["a"], {"target": "a"}, "both"),
        (["a"], {"classes": []}, "classes is empty"),
        (["a"], {"classes": range(MAX_CLASSES + 1)}, "over the limit"),
        (["a"], {"spare_features": -1}, "0 or more"),
        (["a"], {"spare_features": MAX_FEATURES}, "over the limit"),
        (10**12, {}, "over the limit"),
    ],
)
def test_a_bad_schema_is_refused(features, options, message):
    with pytest.raises(StreamError, match=message):
        Schema(features, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON.*line 1"),
        ("[]", 'needs "features"'),
        ('{"features": ["a"], "clases": []}', "no key 'clases'"),
        ('{"features": {"a": "numeric", "a": "nominal"}}', "given 2 times"),
        ('{"features": [{"name": "a"}]}', "cannot name a feature"),
    ],
)
def test_a_bad_schema_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(StreamError, match=f"bad.json: .*{message}"):
        Schema.load(tmp_path / "bad.json")


def test_a_schema_that_cannot_be_written_names_the_file(tmp_path):
    with pytest.raises(StreamError, match=r"schema\.json: cannot write"):
        Schema(["a"]).save(tmp_path / "missing" / "schema.json")
