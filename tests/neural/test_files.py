"""AttenMLP's model files."""

import numpy as np
import pytest
from awkward import Case
from modelfiles import put_together, take_apart

import rillet
from rillet.neural import AttenMLP

pytest.importorskip("torch", reason="the neural extra is missing")
safetensors = pytest.importorskip("safetensors.numpy")


@pytest.fixture(params=["snapshots", "prototypes"])
def path(request, tmp_path):
    model = AttenMLP(budget="64KiB", memory=request.param, strategy="gated", epochs=1)
    model.learn_many(*Case(rows=500).generate())
    model.save(tmp_path / "model.rillet")
    return tmp_path / "model.rillet"


def test_the_image_is_plain_safetensors(path):
    arrays, model = safetensors.load(bytes(take_apart(path)[1])), rillet.load(path)

    assert arrays["network.classifier"].shape == (3, model.options["hidden"])


def test_an_image_with_any_array_spoiled_is_refused_or_works(path):
    metadata, image = take_apart(path)
    arrays, (rows, labels, _), refused = (
        safetensors.load(bytes(image)),
        Case(rows=130).generate(),
        0,
    )

    for name, array in arrays.items():
        wild = np.nan if array.dtype.kind == "f" else 2**40
        for spoiled in (None, array[:-1], np.full_like(array, wild), np.full_like(array, -1)):
            changed = {
                key: each for key, each in (arrays | {name: spoiled}).items() if each is not None
            }
            put_together(path, metadata, safetensors.save(changed))
            try:
                model = rillet.load(path)
            except rillet.ModelFileError as error:
                refused += path.name in str(error)
                continue
            model.learn_many(rows, labels)
            assert np.isfinite(model.predict_proba_many(rows)).all(), name

    assert refused > 2 * len(arrays)


def test_a_cut_image_is_refused(path):
    metadata, image = take_apart(path)
    put_together(path, metadata, image[:-9])

    with pytest.raises(rillet.ModelFileError, match="damaged"):
        rillet.load(path)
