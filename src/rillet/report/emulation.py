"""What ``rillet emulate`` prints for people."""

from collections.abc import Iterator, Mapping
from typing import Any


def emulation_lines(report: Mapping[str, Any]) -> Iterator[str]:
    instructions = report["instructions_per_row"]
    worst = f", {instructions['max']:,} at worst (row {instructions['max_at_row'] or 0:,})"
    facts = {
        "Identical": _verdict(report),
        "Flash": f"{report['flash_bytes']:,} bytes to adopt, predict and learn; "
        f"{report['full_flash_bytes']:,} for the whole API; the image is extra",
        "RAM": f"{report['budget_bytes']:,} bytes of arena and {report['static_ram_bytes']:,} more",
        "Stack": f"{report['stack_bytes']:,} bytes",
        "Instructions": f"{instructions['mean']:,.0f} a row{worst}" if report["rows"] else "no row",
    }
    yield f"{report['learner']} on {report['board']}: {report['rows']:,} rows of {report['values']}"
    for title, fact in facts.items():
        yield f"  {title:<14}{fact}"
    yield "These are emulated instructions, not cycles on silicon."


def _verdict(report: Mapping[str, Any]) -> str:
    if report["identical"]:
        return "yes: every prediction and the final image are the host's"
    if report["first_different_row"]:
        return f"NO: the predictions first differ at row {report['first_different_row']:,}"
    return "NO: the self-test failed" if report["same_image"] else "NO: the final image differs"
