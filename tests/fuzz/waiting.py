"""Rows and their late labels in any order, with stops between, and then with what waits altered."""

import json

from fuzz import oracle
from fuzz.choices import Choices, random_seeds
from modelfiles import put_together, take_apart

import rillet

_IDS = ["r0", 1, "1.5", "é", "r 4", "a,b", "x" * 300, 2**70, "0x8", "r9"]
_SITES = ["N", "S", "3rd", "two words", "\ud800"]
_LEARNERS = ["ht", "braid", "braid-regressor"]


def read_feed(data, folder):
    choices, model = Choices(data), folder / "waiting.rillet"
    learner, most = choices.one_of(_LEARNERS), 1 + choices.below(8)
    task = "regression" if learner == "braid-regressor" else "classification"
    flags = ["--model", model, "--id", "id", "--max-pending", most, "--output", "jsonl"]
    start = ["--task", task, "--learner", learner, "--target", "y", "--budget", "8KiB"]
    plain, answered = PlainFeed(most), 0
    model.unlink(missing_ok=True)
    for part in range(1 + choices.below(3)):
        # The first rows give the columns their kinds.
        first = [] if part else [plain.whole_row(Choices(b"")), plain.row(Choices(b""))]
        events = first + [_event(plain, choices) for _ in range(1 + choices.below(24))]
        with oracle.piped(_lines(events), choices.one_of([4096, 0, 50])):
            answered += oracle.command("learn", "-", *flags, *start * (not part)).count("\n")

    saved = rillet.load(model)
    assert (answered, saved.rows_learned) == (plain.answered, len(plain.lessons))
    if learner == "ht":
        twin = rillet.HoeffdingTree(budget="8KiB", schema=saved.schema)
        for x, y in plain.lessons:
            twin.learn_one(x, y)
        assert twin.state_bytes() == saved.state_bytes()
    if choices.below(2):
        _alter_and_go_on(model, [plain.label(choices) for _ in range(6)], choices)


def seeds(random):
    return random_seeds(random, [bytes([n, most]) for n in range(3) for most in (0, 2, 7)], 120)


class PlainFeed:
    """Makes events, and follows the manual's table of what becomes of each."""

    def __init__(self, most):
        self.most, self.made, self.answered = most, 0, 0
        self.waiting, self.latest, self.lessons = {}, {}, []

    def _features(self, choices):
        self.made += 1
        return {"a": self.made + 0.5, "b": choices.below(256) / 7, "site": choices.one_of(_SITES)}

    def row(self, choices):
        key, x = choices.one_of(_IDS), self._features(choices)
        self.answered += 1
        self.waiting.pop(key, None)
        self.waiting[key] = self.latest[key] = x
        if len(self.waiting) > self.most:
            del self.waiting[next(iter(self.waiting))]
        return {"id": key, **x}

    def repeated_row(self, choices):
        key = choices.one_of(list(self.latest))
        return {"id": key, **self.latest[key]}

    def label(self, choices):
        key, y = choices.one_of(_IDS), choices.below(3)
        if key in self.waiting:
            self.lessons.append((self.waiting.pop(key), y))
        return {"id": key, "y": y}

    def whole_row(self, choices):
        self.answered += 1
        self.lessons.append((x := self._features(choices), y := choices.below(3)))
        return {"id": f"whole-{self.made}", **x, "y": y}


def _event(plain, choices):
    kinds = [plain.row, plain.label, plain.row, plain.label, plain.repeated_row, plain.whole_row]
    return choices.one_of(kinds)(choices)


def _lines(events):
    return "".join(f"{json.dumps(each)}\n" for each in events).encode()


def _alter_and_go_on(model, labels, choices):
    """Each command must work or refuse, and what it saves must load."""
    metadata, image = take_apart(model)
    part = choices.one_of(sorted(metadata["feed"])[::-1])
    metadata["feed"][part] = choices.edited(metadata["feed"][part])
    put_together(model, metadata, image, version=2)
    oracle.command("inspect", model, *["--json"] * choices.below(2))
    with oracle.piped(_lines([{"id": "new", "a": 1, "b": 2, "site": "W"}, *labels]), 4096):
        if oracle.command("learn", "-", "--model", model) is not None:
            assert oracle.command("inspect", model)
