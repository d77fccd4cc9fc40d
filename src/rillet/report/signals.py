"""What a recommendation says of a signal: its window, and the whole chain's cost."""

from rillet import text
from rillet.budget import format_size
from rillet.recommendation.chain import BOARD, Chain
from rillet.recommendation.windows import WindowChoice

WINDOW_HEADINGS = ("Window", "Score", "Windows", "Front end", "")


def window_cells(choice: WindowChoice) -> list[dict[str, str]]:
    return [
        {
            "Window": str(each.window),
            "Windows": text.whole(each.rows),
            "Front end": format_size(each.front_end_bytes),
            "Score": choice.metric.shown(each.score),
            "": "chosen" * (each is choice.chosen),
        }
        for each in choice.scores
    ]


def window_verdict(choice: WindowChoice, margin: str) -> str:
    sentence = f"The shortest window within {margin} of the best is {choice.chosen.window}."
    longer = 2 * choice.scores[-1].window
    return (
        f"{sentence} A window of {longer} {text.printable(choice.obstacle)}."
        if choice.obstacle
        else sentence
    )


def chain_sentences(chain: Chain) -> list[str]:
    sizes = (
        f"On a Cortex-M4F, from raw samples to learning, it takes {format_size(chain.ram_bytes)} "
        f"of RAM ({format_size(chain.front_end_ram_bytes)} for the front end), "
        f"{format_size(chain.stack_bytes)} of stack, and {format_size(chain.flash_bytes)} of flash "
        "besides the model's image."
    )
    if chain.instructions_per_window is not None:
        return [
            sizes,
            f"Each window takes {text.whole(chain.instructions_per_window)} emulated instructions "
            f"({text.whole(chain.front_end_instructions_per_window)} for the front end).",
        ]
    if BOARD.missing_tools():
        return [sizes, f"To have its instructions counted too, install {BOARD.packages}."]
    return [sizes]
