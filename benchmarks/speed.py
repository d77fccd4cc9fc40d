"""rillet and its peers, in turn on the same rows. Needs the river and capymoa extras, and Java.

A run of all the races rewrites the table and the plot of docs/speed.md.
"""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import NamedTuple

import peers
from common import SPEED_STREAMS, open_reference, percent, table_lines
from matplotlib import rc_context
from matplotlib.figure import Figure

from rillet.streams.stream import Stream, reader_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "speed.md"
MARK = "<!-- make bench -->"

# A quick contender is passed over a stream again, until its turn has lasted this long.
LEAST_TURN_SECONDS = 0.5
WARMING_SHARE = 4


class Entrant(NamedTuple):
    learner: str
    library: str


PASSES: dict[str, Callable[[str, Stream], peers.Pass]] = {
    "rillet": peers.native,
    "rillet, on dicts": peers.native_on_dicts,
    "MOA": peers.moa,
    "River": peers.river,
    "CapyMOA": peers.capymoa_shrubs,
}
COLOURS = {"rillet": "#0072b2", "MOA": "#e69f00", "CapyMOA": "#e69f00", "River": "#009e73"}


def field(learner: str, *others: str) -> list[Entrant]:
    return [Entrant(learner, library) for library in ("rillet", *others)]


# The rows of each stream, and who takes turns on them.
RACES = {
    "ht": (100_000, field("ht", "rillet, on dicts", "MOA", "River")),
    **{tree: (100_000, field(tree, "MOA")) for tree in ("hat", "efdt", "plastic")},
    "arf": (20_000, field("braid") + field("arf", "MOA", "River")),
    "srp": (20_000, field("srp", "MOA", "River")),
    "shrubs": (1_000, field("shrubs", "CapyMOA")),
}

# For each round, the outcome on each stream.
Rounds = list[list[peers.Outcome]]


def turn(one_pass: peers.Pass, rows: int) -> peers.Outcome:
    outcomes = [one_pass()]
    while sum(rows / each.rows_per_second for each in outcomes) < LEAST_TURN_SECONDS:
        outcomes.append(one_pass())
    return outcomes[0]._replace(rows_per_second=median(e.rows_per_second for e in outcomes))


def race(name: str, repeats: int) -> dict[Entrant, Rounds]:
    max_rows, entrants = RACES[name]
    found: dict[Entrant, Rounds] = {each: [[] for _ in range(repeats)] for each in entrants}
    for title in SPEED_STREAMS:
        print(f"{name} on {title}", file=sys.stderr)
        stream = open_reference(title, max_rows)
        rows = sum(map(len, reader_of(stream).batches()))
        for learner, library in entrants:
            if library == "MOA":  # Lets the JVM compile what this stream needs.
                peers.moa(learner, open_reference(title, max_rows // WARMING_SHARE))()
        passes = {each: PASSES[each.library](each.learner, stream) for each in entrants}
        for repeat in range(repeats):
            for each in entrants:
                found[each][repeat].append(turn(passes[each], rows))
    return found


def mean_speeds(rounds: Rounds) -> list[float]:
    return [geometric_mean(each.rows_per_second for each in outcomes) for outcomes in rounds]


def with_spread(values: list[float], show: Callable[[float], str]) -> str:
    return f"{show(median(values))} ({show(min(values))} to {show(max(values))})"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def figures(entrant: Entrant, rounds: Rounds) -> list[str]:
    by_stream = (median(e.rows_per_second for e in each) for each in zip(*rounds, strict=True))
    return [
        f"`{entrant.learner}`, {entrant.library}",
        *(rounded(speed / 1000) for speed in by_stream),
        with_spread(mean_speeds(rounds), lambda speed: rounded(speed / 1000)),
        percent(fmean(each.accuracy for each in rounds[0])),
        rounded(geometric_mean(each.final_bytes for each in rounds[0]) / 1024),
    ]


def leads(found: dict[Entrant, Rounds]) -> list[list[str]]:
    """How many times faster each of ours is than each peer, round by round."""
    ours = [each for each in found if each.library.startswith("rillet")]
    rows = []
    for own in ours:
        cells = []
        for library in ("MOA", "River", "CapyMOA"):
            peer = next((found[each] for each in found if each.library == library), None)
            pairs = zip(mean_speeds(found[own]), mean_speeds(peer or found[own]), strict=True)
            cells.append(with_spread([a / b for a, b in pairs], rounded) if peer else "")
        rows.append([f"`{own.learner}`{own.library.removeprefix('rillet')}", *cells])
    return rows


def plot(found: dict[Entrant, Rounds], path: Path) -> None:
    figure = Figure(figsize=(7, 0.6 + 0.26 * len(found)), layout="constrained")
    axes = figure.subplots()
    for place, (entrant, rounds) in enumerate(found.items()):
        speeds = mean_speeds(rounds)
        colour = COLOURS[entrant.library.partition(",")[0]]
        axes.plot([min(speeds), max(speeds)], [place, place], color=colour)
        axes.plot(median(speeds), place, "o", color=colour)
    axes.set_yticks(range(len(found)), [", ".join(each) for each in found])
    axes.set(xscale="log", xlabel="Rows a second", ylim=(len(found) - 0.4, -0.6))
    axes.grid(color="0.9")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", help=f"Some of {', '.join(RACES)}.")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if unknown := set(given.races) - set(RACES):
        parser.error(f"there is no race {min(unknown)}")
    if PAGE.read_text(encoding="utf-8").count(MARK) != 2:
        parser.error(f"{PAGE} must have {MARK} before and after its tables")
    races = [race(name, given.repeats) for name in given.races or RACES]
    found = {entrant: rounds for each in races for entrant, rounds in each.items()}
    ahead = [row for each in races for row in leads(each)]
    header = ["Thousand rows a second", *SPEED_STREAMS, "Mean", "Accuracy", "KiB"]
    lines = [
        *table_lines(["Times as fast as", "MOA", "River", "CapyMOA"], ahead),
        *table_lines(header, (figures(*each) for each in found.items())),
    ]
    print(text := "\n".join(lines))
    if not given.races:
        plot(found, PAGE.with_suffix(".svg"))
        page = PAGE.read_text(encoding="utf-8")
        page = re.sub(f"(?s){MARK}.*{MARK}", lambda _: f"{MARK}\n\n{text}\n{MARK}", page)
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
