"""The emulated boards, and the programs that each needs."""

import shlex
import shutil
from dataclasses import dataclass

from rillet.errors import OptionError, RilletError

RAM_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Board:
    """A processor, how to compile for it, and how QEMU runs it.

    Attributes
    ----------
    packages
        Debian's, for the compiler and the emulator.
    support
        The harness's file for this board.
    flash, ram
        Where they start.
    """

    name: str
    tool_prefix: str
    flags: str
    emulator: str
    machine: str
    packages: str
    support: str
    flash: int
    ram: int

    def tool(self, name: str) -> str:
        return self.tool_prefix + name

    def emulator_command(self, program: str) -> list[str]:
        isolated = "-display none -monitor none -serial none -nic none"
        options = f"{self.machine} {isolated} -semihosting-config enable=on,target=native"
        return [self.emulator, *shlex.split(options), "-kernel", program]

    def missing_tools(self) -> list[str]:
        tools = self.tool("gcc"), self.tool("size"), self.emulator
        return [tool for tool in tools if not shutil.which(tool)]

    def check_tools(self) -> None:
        if missing := self.missing_tools():
            raise RilletError(
                f"The board {self.name} needs {', '.join(missing)}, which could not be found. "
                f"On Debian or Ubuntu, run: sudo apt-get install {self.packages}"
            )


BOARDS = {
    board.name: board
    for board in (
        Board(
            name="cortex-m4f",
            tool_prefix="arm-none-eabi-",
            flags="-mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
            emulator="qemu-system-arm",
            machine="-M mps2-an386 -icount shift=7",
            packages="gcc-arm-none-eabi qemu-system-arm",
            support="cortex_m.c",
            flash=0,
            ram=0x21000000,
        ),
        Board(
            name="cortex-m0",
            tool_prefix="arm-none-eabi-",
            flags="-mthumb -mcpu=cortex-m0 -mfloat-abi=soft",
            emulator="qemu-system-arm",
            machine=f"-M microbit -global nrf51-soc.sram-size={RAM_BYTES} -icount shift=7",
            packages="gcc-arm-none-eabi qemu-system-arm",
            support="cortex_m.c",
            flash=0,
            ram=0x20000000,
        ),
        Board(
            name="rv32imc",
            tool_prefix="riscv64-unknown-elf-",
            flags="-march=rv32imc -mabi=ilp32",
            emulator="qemu-system-riscv32",
            machine="-M virt -bios none -icount shift=0",
            packages="gcc-riscv64-unknown-elf qemu-system-misc",
            support="risc_v.c",
            flash=0x80000000,
            ram=0x80100000,
        ),
    )
}


def board_named(name: str) -> Board:
    """The board of this name, in any letter case."""
    try:
        return BOARDS[str(name).strip().lower()]
    except KeyError:
        raise OptionError(f"There is no board {name!r}. Use {', '.join(BOARDS)}.") from None
