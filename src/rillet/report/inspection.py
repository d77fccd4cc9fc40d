"""What ``rillet inspect`` and ``rillet emulate`` print for people."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rillet import text
from rillet.budget import format_size
from rillet.learners.detector_notes import clock_sentence
from rillet.limits import WARM_UP_ROWS
from rillet.report import rules
from rillet.report.health import health_lines
from rillet.tasks.classification import CLASSIFICATION

Facts = Mapping[str, Any]

_MOST_FEATURES = 30
_MOST_CLASSES = 20
_MOST_CATEGORIES = 6
_LONGEST_NOTE = 400


def inspection_lines(facts: Facts, most_leaves: int) -> Iterator[str]:
    """``facts`` are those of ``inspect --json``. Only ``most_leaves`` can make this long."""
    yield from _overview(facts)
    sections = [
        ("Health", list(health_lines(facts["health"])) if facts.get("health") else []),
        ("Bytes", _parts(facts)),
        ("Latest budget events", _events(facts)),
        (f"Features ({len(facts['features']):,})", _features(facts)),
        (f"Classes ({len(facts['classes']):,})", _classes(facts)),
    ]
    if tree := facts["tree"]:
        leaves = rules.count_leaves(tree)
        dates = set(facts["columns"]["dates"] if facts["columns"] else ())
        lines = list(rules.rule_lines(tree, most_leaves, dates))
        if leaves > most_leaves:
            lines.append(f"To see all the rules, pass --max-leaves {leaves} or --json.")
        counted = text.counted(leaves, "leaf", "leaves")
        sections.append((f"Rules ({counted}, each with its majority class and weight)", lines))
    for heading, lines in sections:
        if lines:
            yield from ("", heading, *(f"  {line}" for line in lines))


def _overview(facts: Facts) -> Iterator[str]:
    settings = facts["options"] | {"on_full": facts["on_full"], "seed": facts["seed"]}
    rows = [f"{facts['rows_learned']:,} learned"]
    rows += [f"{facts[f'rows_{k}']:,} {k}" for k in ("read", "refused") if facts[f"rows_{k}"]]
    used, peak = format_size(facts["used_bytes"]), format_size(facts["peak_bytes"])
    full = "never"
    if facts["exhausted_at_row"]:
        ending = ", and stopped learning" if facts["frozen"] else ""
        full = f"first at row {facts['exhausted_at_row']:,}{ending}"
    user_data = facts["user_data"] and json.dumps(facts["user_data"], ensure_ascii=False)
    fields = {
        "Learner": facts["learner"],
        "Task": facts["task"] != CLASSIFICATION.name and facts["task"],
        **(_alarm(facts) if "threshold" in facts else {}),
        "Options": ", ".join(f"{name}={value}" for name, value in settings.items()),
        "Rows": ", ".join(rows),
        "Budget": format_size(facts["budget_bytes"]),
        "Used": f"{used}, with a peak of {peak}",
        "Ran full": full,
        "Front end": facts["front_end"] and _front_end(facts["front_end"]),
        "Columns": facts["columns"] and text.name(facts["columns"]["description"], _LONGEST_NOTE),
        "User data": user_data and text.name(user_data, _LONGEST_NOTE),
        "Saved by": f"rillet {text.name(facts['release'])}, format {facts['format_version']}",
    }
    return (f"{heading:<10} {said}" for heading, said in fields.items() if said)


def _alarm(facts: Facts) -> dict[str, str]:
    left = text.counted(
        WARM_UP_ROWS - facts["rows_learned"], "more window" if facts["front_end"] else "more row"
    )
    return {
        "Alarm": f"at a score above {facts['threshold']:.6g}, for a false-alarm rate of "
        f"{100 * facts['false_alarm_rate']:.4g}%",
        "Warm-up": f"no alarm until it has learned {left}" if facts["warming_up"] else "done",
        "Clocks": clock_sentence(ignored) if (ignored := facts["ignored_features"]) else "",
    }


def _front_end(facts: Facts) -> str:
    rate = f" at {facts['sample_rate']:,} Hz" if facts["sample_rate"] else ""
    return (
        f"{_some(facts['channels'], _MOST_CLASSES)}{rate}; window {facts['window']}, hop "
        f"{facts['hop']}; samples kept as {'16 bits' if facts['compact'] else 'floats'}"
    )


def _parts(facts: Facts) -> list[str]:
    used = facts["used_bytes"]
    sizes = facts["parts"] | {"total": used}
    width = len(text.whole(used))
    return [
        f"{part:<11} {size:>{width},} {size / used:7.1%}" for part, size in sizes.items() if size
    ]


def _events(facts: Facts) -> list[str]:
    return [
        f"row {event['row']:,}: {event['kind']}, wanted {format_size(event['bytes_wanted'])}, "
        f"freed {format_size(event['bytes_freed'])}"
        for event in facts["budget_events"]
    ]


def _features(facts: Facts) -> list[str]:
    features = facts["features"]
    lines = [
        f"{text.name(each['name'])}: {each['kind']}"
        + (f" ({_some(each['categories'], _MOST_CATEGORIES)})" if each["categories"] else "")
        for each in features[:_MOST_FEATURES]
    ]
    if len(features) > _MOST_FEATURES:
        lines.append(f"and {len(features) - _MOST_FEATURES:,} more, which --json lists")
    if facts["spare_features"]:
        lines.append(f"room for {facts['spare_features']:,} more")
    return lines


def _classes(facts: Facts) -> list[str]:
    return [_some(facts["classes"], _MOST_CLASSES)] if facts["classes"] else []


def _some(names: Sequence[object], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(text.name, names[:most])) + rest


def emulation_lines(report: Mapping[str, Any]) -> Iterator[str]:
    instructions = report["instructions_per_row"]
    row = "window" if report["front_end"] else "row"
    worst = f", {instructions['max']:,} at worst ({row} {instructions['max_at_row'] or 0:,})"
    rebooted = "the same" if report["survives_reboot"] else "ANOTHER"
    facts = {
        "Identical": _verdict(report),
        "Reboot": f"its checkpoint gave back {rebooted} image",
        "Flash": f"{report['flash_bytes']:,} bytes to adopt, predict and learn; "
        f"{report['full_flash_bytes']:,} for the whole API; the image is extra",
        "RAM": f"{report['budget_bytes']:,} bytes of arena and {report['static_ram_bytes']:,} more",
        "Stack": f"{report['stack_bytes']:,} bytes",
        "Instructions": f"{instructions['mean']:,.0f} a {row}{worst}"
        if report["rows"]
        else "no row",
    }
    if report["rows"]:
        alone = report["instructions_per_prediction"]["mean"]
        facts["Predicting"] = f"{alone:,.0f} a {row}, without learning it"
    rows = f"rows of {report['values']}"
    if front_end := report["front_end"]:
        rows = "windows from raw samples"
        facts["Front end"] = (
            f"{front_end['flash_bytes']:,} bytes of that flash, {front_end['ram_bytes']:,} of the "
            f"arena, and {front_end['instructions_per_window']['mean']:,.0f} of the instructions"
        )
    yield f"{report['learner']} on {report['board']}: {report['rows']:,} {rows}"
    for title, fact in facts.items():
        yield f"  {title:<14}{fact}"
    yield "These are emulated instructions, not cycles on silicon."


def _verdict(report: Mapping[str, Any]) -> str:
    if report["identical"]:
        return "yes: every prediction and the final image are the host's"
    if report["first_different_row"]:
        return f"NO: the predictions first differ at row {report['first_different_row']:,}"
    is_same = report["same_image"] and report["survives_reboot"]
    return "NO: the self-test failed" if is_same else "NO: the final image differs"
