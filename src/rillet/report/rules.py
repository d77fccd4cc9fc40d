"""A single tree as indented rules."""

import heapq
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from rillet import text

Node = Mapping[str, Any]

# Deeper lines give their depth as a number, or a long chain would print a triangle of spaces.
_DEEPEST_INDENT = 16
_INDENT = "|  "
# A threshold shows this many digits of its feature's span, however far that lies from zero.
_THRESHOLD_DIGITS = 6
_DOUBLE_DIGITS = 17


def count_leaves(nodes: Sequence[Node]) -> int:
    return (len(nodes) + 1) // 2


def rule_lines(nodes: Sequence[Node], most_leaves: int, dates: Collection[str]) -> Iterator[str]:
    """A line for each branch. Past ``most_leaves``, the lightest subtrees take one line each.

    ``nodes`` are as in ``inspect --json``, where a parent comes before its children.
    """
    weights, leaves = _totals(nodes)
    opened = _heaviest_tests(nodes, weights, most_leaves - 1)
    pending = [(0, -1, "always")]
    while pending:
        index, depth, condition = pending.pop()
        node = nodes[index]
        deep = f"[{depth}] " if depth > _DEEPEST_INDENT else ""
        start = f"{_INDENT * min(depth, _DEEPEST_INDENT)}{deep}{condition}"
        if "class" in node:
            yield f"{start}: {_verdict(node)}"
        elif index not in opened:
            yield f"{start}: ... {leaves[index]:,} leaves, of weight {_weight(weights[index])}"
        else:
            if index > 0:
                yield start
            yes, no = _conditions(node, dates)
            for child, said in ((node["no"], no), (node["yes"], yes)):
                missing = ", or missing" if child == node["missing"] else ""
                pending.append((child, depth + 1, said + missing))


def _totals(nodes: Sequence[Node]) -> tuple[list[float], list[int]]:
    """The weight and the number of leaves below each node."""
    weights, leaves = [node.get("weight", 0.0) for node in nodes], [1] * len(nodes)
    for index in reversed(range(len(nodes))):
        if "class" not in (node := nodes[index]):
            weights[index] = weights[node["yes"]] + weights[node["no"]]
            leaves[index] = leaves[node["yes"]] + leaves[node["no"]]
    return weights, leaves


def _heaviest_tests(nodes: Sequence[Node], weights: Sequence[float], most: int) -> set[int]:
    opened: set[int] = set()
    reached = [(-weights[0], 0)]
    while reached and len(opened) < most:
        _, index = heapq.heappop(reached)
        if "class" not in (node := nodes[index]):
            opened.add(index)
            for child in (node["yes"], node["no"]):
                heapq.heappush(reached, (-weights[child], child))
    return opened


def _conditions(test: Node, dates: Collection[str]) -> tuple[str, str]:
    name = text.name(test["feature"])
    if "threshold" in test:
        threshold = _threshold(test, is_date=test["feature"] in dates)
        return f"{name} <= {threshold}", f"{name} > {threshold}"
    if "bucket" in test:
        return f"{name} in bucket {test['bucket']}", f"{name} not in bucket {test['bucket']}"
    category = "(unnamed)" if test["category"] is None else text.name(test["category"])
    return f"{name} = {category}", f"{name} != {category}"


def _threshold(test: Node, *, is_date: bool) -> str:
    value, span = test["threshold"], test["usual_span"]
    if is_date:
        with suppress(OverflowError):
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value)
            return moment.isoformat(" ", "seconds" if span >= 1000 else "microseconds")
    offset_digits = math.log10(max(abs(value) / span, 1)) if span > 0 else _DOUBLE_DIGITS
    digits = min(_THRESHOLD_DIGITS + int(offset_digits), _DOUBLE_DIGITS)
    return repr(float(f"{value:.{digits}g}")).removesuffix(".0")


def _verdict(leaf: Node) -> str:
    if not leaf["weight"]:
        return "no rows yet"
    return f"{text.name(leaf['class'])} ({leaf['share']:.1%} of {_weight(leaf['weight'])})"


def _weight(weight: float) -> str:
    return text.whole(weight) if 100 <= weight < 1e15 else f"{weight:.3g}"
