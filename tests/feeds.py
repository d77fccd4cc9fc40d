"""Rows for `learn`, and ways to hand them over."""

import csv
import io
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
