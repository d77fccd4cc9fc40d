"""How a command's --help is laid out. The manual's reference shows the same sections."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from rillet.budget import parse_size

CHOOSING = "Choosing the learner"
READING = "Reading the stream"
RECORDINGS = "Signals and recordings"
LABELS = "Late labels and held-out rows"
ANSWERS = "Answering"
COST = "Time and energy"
OUTPUT = "Output"

# Typer adds these notes in a programmer's shorthand. A bad value's message gives the range.
_SHORTHAND = re.compile(r"; [^;\]]*x[<>]=[^\]]*| +\[[^ \]]*x[<>]=\d+\]")


class Command(TyperCommand):
    """Lists each option under the heading that it names as its ``rich_help_panel``."""

    def sections(self, context: Any) -> dict[str, list[tuple[str, str]]]:
        """Under each heading, how each argument or option is written, and what it means."""
        headings = ["Arguments", "Options", CHOOSING, ANSWERS, LABELS, READING, RECORDINGS]
        headings += [COST, OUTPUT]
        found: dict[str, list[tuple[str, str]]] = {heading: [] for heading in headings}
        for parameter in self.params:
            form, meaning = parameter.get_help_record(context) or ("", "")
            heading = getattr(parameter, "rich_help_panel", None) or "Options"
            if parameter.param_type_name == "argument":
                form, heading = parameter.metavar or form, "Arguments"
            found[heading].append((form, _SHORTHAND.sub("", meaning)))
        return {heading: entries for heading, entries in found.items() if entries}

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A size may be two words, as rillet itself prints it."""
        sized = {flag for each in self.params if each.metavar == "SIZE" for flag in each.opts}
        words: list[str] = []
        for word in args:
            flag, _, number = "=".join(words[-2:]).rpartition("=")
            is_size = flag.rpartition("=")[2] in sized and word.isalpha()
            if is_size and parse_size(number + word) is not None and not Path(word).exists():
                words[-1] += word
            else:
                words.append(word)
        return super().parse_args(ctx, words)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub(r"{|}.*", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, entries in self.sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(entries, col_max=22)


def commands(group: Any, words: str = "") -> Iterator[tuple[str, Command]]:
    """Each command below a group, with the words that run it."""
    for word, below in group.commands.items():
        if isinstance(below, Command):
            yield words + word, below
        else:
            yield from commands(below, f"{words}{word} ")
