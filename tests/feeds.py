"""Rows for `learn`, and ways to hand them over."""

import csv
import io
import json
import random
import sys
from pathlib import Path

HEADER = "a,b,y"


def readings(count, seed=0):
    """Rows that never repeat, whose label follows the first column."""
    draw = random.Random(seed)
    pairs = [(draw.random(), draw.random()) for _ in range(count)]
    return [f"{a:.5f},{b:.5f},{'fault' if a > 0.7 else 'ok'}" for a, b in pairs]


def text(*lines):
    return "".join(f"{line}\n" for line in lines)


def write(name, *lines):
    Path(name).write_text(text(*lines))
    return name


def table(answers):
    return list(csv.DictReader(io.StringIO(answers)))


class Trickle(io.RawIOBase):
    """Gives one piece to each read, and notes how much had been printed by then."""

    def __init__(self, pieces):
        self.pieces, self.lines_printed, self.rest = iter(pieces), [], b""

    def readable(self):
        return True

    def readinto(self, buffer):
        self.lines_printed.append(sys.stdout.getvalue().count("\n"))
        piece = self.rest or next(self.pieces, "").encode()
        piece, self.rest = piece[: len(buffer)], piece[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)


def events(count, seed=0, longest_wait=40):
    """Rows with an ID, each followed some time later by its label. No two rows are alike."""
    draw, timed = random.Random(seed), []
    for number in range(count):
        a, b = round(draw.random(), 5), round(draw.random(), 5)
        row = {"id": f"r{seed}-{number}", "a": a, "b": b, "site": draw.choice("NSEW")}
        label = {"id": row["id"], "y": "fault" if a > 0.7 else "ok"}
        timed += [(number, row), (number + draw.uniform(0.1, longest_wait), label)]
    return [event for _, event in sorted(timed, key=lambda each: each[0])]


def json_lines(rows):
    return text(*map(json.dumps, rows))


def write_events(name, rows):
    Path(name).write_text(json_lines(rows))
    return name


def answers_in(printed):
    return list(map(json.loads, printed.splitlines()))
