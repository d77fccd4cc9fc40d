"""What `max_work` costs and buys on an emulated Cortex-M4F."""

from common import SHARED, percent, print_table

import rillet
from rillet.deploy.emulation import emulate

ROWS = 10_000
CAPS = (None, 20_000, 5_000, 2_000, 500)


def figures(file: str, max_work: int | None) -> list[str]:
    stream = rillet.open_stream(SHARED / "data" / file, max_rows=ROWS)
    # A new class divides the budget again, which no cap covers.
    schema = rillet.Schema(stream.schema.features, classes={label for _, label in stream})
    model = rillet.Braid(budget="64KiB", max_work=max_work, schema=schema)
    report = emulate(model, stream, "cortex-m4f")
    assert report["identical"], report
    counts = (f"{report['instructions_per_row'][key]:,.0f}" for key in ("mean", "max"))
    return [percent(rillet.evaluate(model, stream).accuracy), *counts]


def main() -> None:
    files = {"Electricity": "electricity.arff.gz", "RBF": "moa_rbf_moderate.arff.gz"}
    header = [cell for title in files for cell in (title, "Mean", "Worst row")]
    rows = (
        [
            f"{cap:,}" if cap else "none",
            *(cell for file in files.values() for cell in figures(file, cap)),
        ]
        for cap in CAPS
    )
    print_table(["`max_work`", *header], rows)


if __name__ == "__main__":
    main()
