"""A few seconds of each target, on the same altered seeds every time. `run.py` goes on longer."""

import random

import pytest
from fuzz.mutating import mutated
from fuzz.targets import TARGETS, Target

INPUTS = {"csv": 80, "jsonl": 150, "arff": 120, "packed": 80, "models": 100, "settings": 200}
INPUTS |= {"migrations": 100, "waiting": 15}


@pytest.mark.parametrize("name", TARGETS)
def test_altered_input_is_read_or_refused(name, tmp_path):
    target, draws = Target(name), random.Random(1)
    seeds = target.seeds(draws)
    for _ in range(INPUTS[name]):
        data = mutated(draws.choice(seeds), draws)
        try:
            target.run(data, tmp_path)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise
