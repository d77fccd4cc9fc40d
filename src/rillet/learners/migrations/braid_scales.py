"""From a feature's frame in Braid's layout 1 to its scale in layout 2."""

from typing import Any

import numpy as np

from rillet.learners.migrations.braid_layouts import Array

NOMINAL_FRAME = 255

_MISSING, _MIDDLE = 128, 129
_LARGEST_VALUE, _GAINS = 2.0**110, (2.0**-112, 2.0**112)

# The parts of a frame's word.
_STAGE, _LOGARITHMIC, _GAIN = 0xF, 0x80, 0x7FFFFF00
_EMPTY, _CONSTANT, _NOMINAL = 0, 1, 15

# The distance from the centre, in spreads, that each code stood for.
_STEPS = np.arange(256) - _MISSING
_SHARES = (np.minimum(np.abs(_STEPS), 127) - 0.5).clip(0) / 127
_SPREADS = np.sign(_STEPS) * 2 * _SHARES / (1 - _SHARES)

_SAME = np.arange(256, dtype=np.uint8)


def has_logarithms(frames: Array) -> bool:
    return bool(np.any(frames["word"] & _LOGARITHMIC))


def count_nominal(frames: Array) -> int:
    return int(np.sum(frames["word"] & _STAGE == _NOMINAL))


def convert(old: Any, old_rest: int, new: Any, offsets: Array, levels: Array) -> Array:
    """Fill in the new frame and its row of quantiles. Returns the new code for each old one."""
    word, centre = int(old["word"]), float(old["centre"])
    stage = word & _STAGE
    new["origin"] = centre
    if stage in (_EMPTY, _CONSTANT):
        new["anchors"] = stage
        return np.where((_SAME == _MISSING) | (stage == _EMPTY), _MISSING, _MIDDLE).astype(np.uint8)
    if stage == _NOMINAL:
        new["anchors"] = NOMINAL_FRAME
        return _SAME

    gain = float(np.uint32(word & _GAIN).view(np.float32))
    gaps = _SPREADS / gain
    new["anchors"] = 1
    if word & _LOGARITHMIC:
        octaves = centre + gaps
        values = np.sign(octaves) * (2.0 ** np.abs(octaves).clip(0, 220) - 1) * 2.0**old_rest
        values = values.clip(-_LARGEST_VALUE, _LARGEST_VALUE)
        gaps = values - values[_MISSING]
        gain = 2 / (values[_MISSING + 42] - values[_MISSING - 42])  # A spread to either side.
        new["origin"] = 0 if len(levels) else values[_MISSING]
        if len(levels):
            # Anchors on the old curve leave every code as it was.
            codes = np.linspace(40, 216, len(levels)).astype(int)
            offsets[:], levels[:] = values[codes], codes - (codes > _MISSING)
            new["anchors"] = len(levels)
    new["gain"] = np.float32(np.clip(gain, *_GAINS)).view(np.uint32) >> 16
    return _SAME if new["anchors"] > 1 else _codes(gaps * np.clip(gain, *_GAINS))


def _codes(spreads: Array) -> Array:
    """As `rl_level_of` around a lone anchor."""
    fraction, exponent = np.frexp(1 + np.abs(spreads) / 2)
    octaves = exponent - 2 + 2 * fraction
    shares = octaves / (octaves + 1)
    codes = np.where(spreads > 0, _MIDDLE + 1 + 126 * shares, _MISSING - np.ceil(128 * shares))
    return np.where(_SAME == _MISSING, _MISSING, codes).astype(np.uint8)


def keeps_rest(old: Any) -> bool:
    return not int(old["word"]) & _LOGARITHMIC
