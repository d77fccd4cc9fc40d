"""From a model to a folder of firmware sources."""

import os
import re
from pathlib import Path
from typing import get_args

from rillet import checks
from rillet.budget import Budget
from rillet.deploy.contents import Layout, folder_contents
from rillet.deploy.device_model import for_device
from rillet.errors import OptionError
from rillet.files import FilePath, expanded
from rillet.learners.loading import load
from rillet.model.arguments import checked_schema
from rillet.model.model import Model
from rillet.schema import Schema

_LONGEST = 32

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


def export(
    model: Model | FilePath,
    out: FilePath,
    *,
    name: str = "model",
    layout: Layout = "cmake",
    budget: Budget = None,
    schema: Schema | None = None,
    force: bool = False,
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
    layout : {"cmake", "arduino", "platformio"}
    budget
        The bytes of RAM on the device, if not the model's own. State is shed to fit.
    schema
        The features, for a model that has none yet.
    force
        Also replace files that were edited, or that no export wrote.

    Raises
    ------
    RilletError
        If the model cannot run on a device, or a file is in the way. Nothing is written then.
    """
    from rillet.deploy.folder import write_folder  # Its imports would slow every start.

    check_prefix(name)
    checks.choice("layout", layout, get_args(Layout))
    folder = _folder(out)
    checked_schema("schema", schema)
    file = None
    if isinstance(model, str | os.PathLike):
        file, model = expanded(model), load(model)
    device = for_device(model, budget, schema)
    if schema is not None and schema != device.vocabulary.schema:
        raise OptionError("The model already has another schema. Leave this one out.")
    write_folder(folder, folder_contents(device, name, layout), force=force, private_as=file)


def _folder(out: FilePath) -> Path:
    if not isinstance(out, str | os.PathLike) or not str(out) or "\0" in str(out):
        raise OptionError(f"{out!r} cannot name a folder. Give a path, such as firmware/model.")
    return expanded(out)


def check_prefix(name: object) -> None:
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
