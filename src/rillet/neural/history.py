"""What an AttenMLP has been through."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rillet.budget import EVENT_KINDS, EventKind

if TYPE_CHECKING:
    from rillet._native.core import _Event

KEPT_EVENTS = 4


@dataclass
class History:
    initial_bytes: int
    peak_bytes: int
    rows_learned: int = 0
    exhausted_at_row: int = 0
    frozen: int = 0
    event_count: int = 0
    events: "list[_Event]" = field(default_factory=list)

    def record(self, row: int, kind: EventKind, wanted: int, freed: int) -> None:
        number = EVENT_KINDS.index(kind)
        self.events.append(
            {"row": row, "kind": number, "bytes_wanted": wanted, "bytes_freed": freed}
        )
        del self.events[:-KEPT_EVENTS]
        self.event_count += 1
        if kind != "shrink":
            self.exhausted_at_row = self.exhausted_at_row or row
