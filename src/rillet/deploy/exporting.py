"""From a model to a folder of firmware sources."""

import keyword
import math
import os
import re
import warnings
from pathlib import Path
from typing import get_args

from rillet import checks
from rillet.budget import Budget, parse_budget, parse_size
from rillet.deploy.contents import Layout, folder_contents
from rillet.deploy.device_model import for_device, native
from rillet.errors import BudgetError, OptionError, RilletWarning
from rillet.files import FilePath, expanded
from rillet.learners.detector_notes import clock_notes, spare_budget_notes, warm_up_warnings
from rillet.learners.loading import load
from rillet.limits import MAX_BUDGET, STORAGE_UNIT
from rillet.model.arguments import checked_schema
from rillet.model.model import Model
from rillet.schema import Schema

_LONGEST = 32

# Erase sectors are multiples of this. Datasheets write KB for KiB, which would give odd sizes.
_PAGE_BYTES = 256
_DECIMAL_UNIT = re.compile(r"[kmg]b\s*$", re.IGNORECASE)

# C and C++ reserve a leading or double underscore.
_IDENTIFIER = re.compile("[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*")
_RILLETS_OWN = re.compile("(?:rillet|rl)(?:_|$)", re.IGNORECASE)

# The export's header is on the include path, where it would hide these or be hidden by them.
_HEADER = re.compile(
    # Standard C
    "assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal"
    "|std(?:align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn)|string|tgmath|threads|time"
    "|uchar|wchar|wctype"
    # What C libraries include by themselves
    "|alloca|endian|features|malloc|newlib|picolibc|pthread|sched|strings|unistd"
    # Arduino's core
    "|arduino|binary|client|hardwareserial|ipaddress|new|pins_arduino|print|printable|server"
    "|stream|udp|usbapi|wcharacter|wstring",
    re.IGNORECASE,
)

# The modules that MicroPython's ports have built in, which ours would clash with.
_MICROPYTHON_MODULE = re.compile(
    "u?(?:array|asyncio|binascii|bluetooth|btree|builtins|cmath|collections|cryptolib|deflate|esp"
    "|esp32|ffi|framebuf|gc|hashlib|heapq|io|json|machine|micropython|network|os|platform|pyb"
    "|random|re|rp2|select|socket|ssl|struct|sys|termios|tls|ctypes|vfs)"
)


def export(
    model: Model | FilePath,
    out: FilePath,
    *,
    name: str = "model",
    layout: Layout = "cmake",
    budget: Budget = None,
    schema: Schema | None = None,
    force: bool = False,
    slot: int | str | None = None,
    continues: FilePath | None = None,
) -> None:
    """Write a C library in which the model goes on learning exactly as it would in Python.

    The folder builds without Python, and has a README. The model is not changed.

    Parameters
    ----------
    model
        One of rillet's learners, trained or not, or the path of a model file.
    out
        The folder. Only the unedited files of an earlier export in it are replaced.
    name
        Starts the names of the files and symbols. Models with different names link together.
    layout : {"cmake", "arduino", "platformio", "micropython"}
    budget
        The bytes of RAM on the device, if not the model's own. State is shed to fit.
    schema
        The features, for a model that has none yet.
    force
        Also replace files that were edited, or that no export wrote.
    slot
        The bytes of flash for each of the two checkpoint slots. The budget is lowered to fit.
    continues
        The folder of an earlier export. Devices that ran it keep what they learned,
        and gain the classes and categories that were appended since.

    Raises
    ------
    RilletError
        If the model cannot run on a device, or a file is in the way. Nothing is written then.
    """
    write_export(model, out, name, layout, budget, schema, slot, continues, force=force)


def write_export(
    model: Model | FilePath,
    out: FilePath,
    name: str,
    layout: Layout,
    budget: Budget,
    schema: Schema | None,
    slot: int | str | None,
    continues: FilePath | None,
    *,
    force: bool,
) -> list[str]:
    """As `export`. Returns what a user should be told."""
    # Their imports would slow every start.
    from rillet.deploy.folder import write_folder
    from rillet.deploy.updates import as_update

    checks.choice("layout", layout, get_args(Layout))
    check_prefix(name, layout)
    folder, notes = _folder(out), []
    checked_schema("schema", schema)
    if not isinstance(continues, str | os.PathLike | None):
        raise checks.refusal("continues", continues, "an exported folder")
    file = None
    if isinstance(model, str | os.PathLike):
        file, model = expanded(model), load(model)
    own = native(model).schema or schema
    # A checkpoint has only the learner.
    beyond_slot = (own.front_end.nbytes if own and own.front_end else 0) - STORAGE_UNIT
    if (slot_bytes := _slot_bytes(slot)) is not None:
        wanted = (
            native(model).resource_usage().budget_bytes if budget is None else parse_budget(budget)
        )
        if wanted is None or wanted > slot_bytes + beyond_slot:
            budget = slot_bytes + beyond_slot
            notes.append(f"The budget is {budget:,} bytes, so that a checkpoint fits its slot.")
    try:
        device = for_device(model, budget, schema)
    except BudgetError as error:
        if notes and (required := error.required_bytes):
            least = math.ceil((required - beyond_slot) / _PAGE_BYTES) * _PAGE_BYTES
            raise BudgetError(
                f"slot={slot!r} is too small for the model. Give at least {least} bytes.", required
            ) from None
        raise
    if schema is not None and native(model).schema not in (None, schema):
        raise OptionError(
            "The model already has another schema. Leave this one out. To append classes or "
            "categories, use rillet extend."
        )
    device, on_updates = as_update(device, folder, continues)
    contents = folder_contents(device, name, layout, slot_bytes)
    write_folder(folder, contents, force=force, private_as=file)
    for sentence in warm_up_warnings(device.model):
        if device.model.rows_learned:
            warnings.warn(sentence, RilletWarning, stacklevel=3)
        else:  # It is meant to be taught on the device.
            notes.append(sentence)
    notes += clock_notes(device.model)
    if budget is None:
        notes += spare_budget_notes(device.model)
    return notes + on_updates


def _slot_bytes(slot: int | str | None) -> int | None:
    if slot is None:
        return None
    size = parse_size(slot)
    if not size or size % _PAGE_BYTES or size > MAX_BUDGET or _DECIMAL_UNIT.search(str(slot)):
        wanted = f"whole erase sectors in KiB or bytes, such as 8KiB: a multiple of {_PAGE_BYTES}"
        raise checks.refusal("slot", slot, wanted)
    return size


def _folder(out: FilePath) -> Path:
    if not isinstance(out, str | os.PathLike) or not str(out) or "\0" in str(out):
        raise OptionError(f"{out!r} cannot name a folder. Give a path, such as firmware/model.")
    return expanded(out)


def check_prefix(name: object, layout: Layout = "cmake") -> None:
    if not isinstance(name, str) or len(name) > _LONGEST or not _IDENTIFIER.fullmatch(name):
        raise OptionError(
            f"The name {name!r} cannot start a name in C. Give a letter, then letters, digits and "
            f"single underscores between them, up to {_LONGEST} in all, such as pump_2."
        )
    if _RILLETS_OWN.match(name):
        raise OptionError(
            f"The name {name!r} could clash with rillet's own. Give one that does not start with "
            "the word rillet or rl."
        )
    if _HEADER.fullmatch(name) or name == "va":
        clash = "the macro va_start" if name == "va" else f"the toolchain's own {name}.h"
        raise OptionError(
            f"The name {name!r} would clash with {clash}. Give another, such as {name}_model."
        )
    if layout == "micropython" and (keyword.iskeyword(name) or _MICROPYTHON_MODULE.fullmatch(name)):
        raise OptionError(
            f"MicroPython could not import a module named {name!r}, which is a keyword or one of "
            f"its own. Give another name, such as {name}_model."
        )
