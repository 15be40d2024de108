"""The debugger's commands, over an `Emulator`. Text goes in and comes out; it does no I/O."""

import re
from collections.abc import Callable, Iterable
from typing import Protocol

from ttyhost.errors import UsageError, quoted
from ttyhost.keys import escaped, keys_to_type, without_parity
from ttyhost.mcs4.disassembler import format_instruction
from ttyhost.mcs4.emulator import Emulator
from ttyhost.mcs4.idleness import Activity
from ttyhost.mcs4.opcodes import ROM_SIZE, decode
from ttyhost.mcs4.uart import NEVER

LISTED = 10  # instructions

HELP = """\
break PLACE     Stop at a label, LABEL+N, FILE:LINE or a hex address. Alone, it lists them.
watch ADDRESS   Stop when the RAM character at this symbol or hex address changes.
delete [PLACE]  Forget that breakpoint, or every breakpoint and watch.
continue        Run until something stops it. Ctrl-C does.
step [N]        Do one instruction, or N.
next [N]        The same, but take a whole subroutine as one.
finish          Run until this subroutine has returned.
list [PLACE]    Show the code here, or there.
set NAME VALUE  Change r0 to r15, p0 to p7, acc, carry, src or a RAM character, in hex; or pc.
registers       Show the processor.
ram             Show the RAM.
backtrace       Show the calls that have not returned.
type TEXT       Send TEXT and Enter when the ROM listens. A last \\ leaves out Enter; \\x1B is ESC.
reset           Press RESET.
quit
A command's first letters will do."""


class Follower(Protocol):
    """Reads what the ROM prints, and may type at it."""

    def restart(self) -> None:
        """RESET has been pressed."""

    def follow(self, codes: bytes, *, is_parked: bool) -> str:
        """A slice has sent these. Returns why the run should stop, if it should."""


class Debugger:
    """All that it and the ROM have to say goes to `write`."""

    def __init__(
        self, emulator: Emulator, write: Callable[[str], None], follower: Follower | None = None
    ) -> None:
        self.has_quit = False
        self.is_interrupted = False  # a signal handler may set it
        self._emulator = emulator
        self._machine = emulator.machine
        self._machine.heeds_glances = not follower  # as in a test
        self._cpu = self._machine.cpu
        self._source = emulator.source
        self._image = self._cpu.rom
        self._breaks: set[int] = set()
        self._watches: dict[int, int] = {}  # the last value of each RAM address
        self._follower = follower
        self._write = write
        self._is_in_mid_row = self._has_warned = False
        # In order of preference, for a command that is given by its first letters.
        self._commands: dict[str, Callable[[str], None]] = {
            "break": self._break,
            "watch": self._watch,
            "delete": self._delete,
            "continue": lambda _: self._repeat(lambda: self._run(-NEVER), ""),
            "step": lambda count: self._repeat(lambda: self._run(NEVER), count),
            "next": lambda count: self._repeat(lambda: self._run(emulator.depth), count),
            "finish": self._finish,
            "list": self._list,
            "set": self._set,
            "registers": self._registers,
            "ram": self._ram,
            "backtrace": self._backtrace,
            "bt": self._backtrace,
            "type": lambda text: emulator.type(keys_to_type(text)),
            "reset": self._reset,
            "help": lambda _: self._say(HELP),
            "quit": self._quit,
        }

    def obey(self, command: str) -> None:
        """Raises `UsageError` for a command that is wrong, which changes nothing."""
        word, rest = re.split(r"\s|$", command.lstrip(), maxsplit=1)
        if not word or word[0] in "#;":
            return
        if not (names := [name for name in self._commands if name.startswith(word.lower())]):
            raise UsageError(f"there is no command {quoted(word)}; try `help`")
        self.is_interrupted = False
        self._commands[names[0]](rest if names[0] == "type" else rest.strip())

    def show_place(self) -> None:
        self._say(self._describe(self._cpu.pc))

    def _break(self, place: str) -> None:
        if not place:
            self._say("\n".join(map(self._describe, sorted(self._breaks))) or "There are none.")
            return
        first, *others = addresses = self._addresses(place)
        self._breaks.update(addresses)
        more = f", and at {len(others)} more places" if others else ""
        self._say(f"It will stop at {self._source.describe(first)}{more}.")

    def _watch(self, text: str) -> None:
        ram = self._cpu.ram
        if (address := self._ram_address(text)) is None:
            raise UsageError(
                f"`watch` takes a RAM address from 0 to {len(ram) - 1:X}, in hex or as a symbol, "
                f"and {quoted(text)} is not one"
            )
        self._watches[address] = ram[address]
        self._say(f"Watching RAM {address:02X}, which holds {ram[address]:X}.")

    def _delete(self, place: str) -> None:
        if not place:
            self._breaks.clear()
            self._watches.clear()
        elif found := self._breaks.intersection(self._addresses(place)):
            self._breaks -= found
        else:
            raise UsageError(f"there is no breakpoint at {quoted(place)}")

    def _repeat(self, run: Callable[[], str], count: str) -> None:
        if not re.fullmatch(r"([1-9][0-9]{0,8})?", count):
            raise UsageError(f"{quoted(count)} is not a number of instructions")
        for left in range(int(count or 1), 0, -1):
            reason = run()
            if self._has_warned and not reason:
                break
            if not reason and left > 1 and self._cpu.pc in self._breaks:
                reason = "Breakpoint."
            if reason or self.is_interrupted:
                self._say(reason or "Interrupted.")
                break
        self.show_place()

    def _run(self, depth: int) -> str:
        """Run until at most `depth` calls are open. Returns why it stopped, if that is news."""
        machine, emulator = self._machine, self._emulator
        reason: str | None = None

        def go_on() -> bool:
            nonlocal reason
            mistakes = len(self._cpu.diagnostics)
            emulator.advance(NEVER if emulator.depth > depth else 0, self._breaks)
            reason = self._reason_to_stop(depth)
            return reason is None and len(self._cpu.diagnostics) == mistakes

        while True:
            codes = emulator.run_slice(go_on)
            is_parked = machine.activity in (Activity.REPEATING, Activity.COUNTING)
            self._show_output(codes, is_parked)
            if self._follower and (news := self._follower.follow(codes, is_parked=is_parked)):
                return f"{reason}\n{news}" if reason else news
            if self._has_warned or reason is not None:
                return reason or ""
            if self.is_interrupted:
                return "Interrupted."
            if is_parked and not machine.listening:
                return "It is in a loop that it can never leave."
            if is_parked and not emulator.has_keys:
                return "It is waiting for a key. Give `type TEXT`, and then `continue`."

    def _reason_to_stop(self, depth: int) -> str | None:
        for address, old in self._watches.items():
            if (new := self._cpu.ram[address]) != old:
                self._watches[address] = new
                return f"RAM {address:02X} has changed from {old:X} to {new:X}."
        if self._emulator.depth <= depth:
            return ""
        return "Breakpoint." if self._cpu.pc in self._breaks else None

    def _finish(self, _: str) -> None:
        if not self._emulator.calls:
            raise UsageError("there is no call to finish")
        self._repeat(lambda: self._run(self._emulator.depth - 1), "")

    def _list(self, place: str) -> None:
        here, origins = self._cpu.pc, self._source.origins
        address = self._addresses(place)[0] if place else here
        # Only source shows where the instructions before this one begin.
        shown = sorted(at for at in origins if at < address and not place)[-3:]
        while len(shown) < LISTED:
            shown.append(address)
            if origins:
                address = min((at for at in origins if at > address), default=0)
            else:
                address = decode(self._cpu.rom, address).following
            if address == 0:
                break
        self._say("\n".join(("=> " if at == here else "   ") + self._describe(at) for at in shown))

    def _set(self, text: str) -> None:
        emulator = self._emulator
        name, _, given = " ".join(text.lower().replace("=", " ").split()).rpartition(" ")
        value = self._addresses(given)[0] if name == "pc" else _hex(given)
        address = self._ram_address(name.removeprefix("ram "))
        if value is not None and name in ("pc", "acc", "carry", "src"):
            setattr(emulator, name, value)
        elif value is not None and value < 256 and re.fullmatch("p[0-7]", name):
            first = 2 * int(name[1])
            emulator.registers[first : first + 2] = divmod(value, 16)
        elif value is None or value > 15:
            raise UsageError("`set` takes a name and hex, as in `set r3 A` or `set p1 4B`")
        elif re.fullmatch("r(1[0-5]|[0-9])", name):
            emulator.registers[int(name[1:])] = value
        elif address is not None:
            emulator.ram[address] = value
            if address in self._watches:
                self._watches[address] = value
        else:
            raise UsageError(f"there is no register or RAM address {quoted(name)}; try `help`")

    def _registers(self, _: str) -> None:
        cpu = self._cpu
        seconds = cpu.cycles / self._machine.board.cycle_rate
        self._say(
            f"pc {cpu.pc:03X}  acc {cpu.acc:X}  carry {cpu.carry}  src {self._emulator.src:02X}  "
            f"cycles {cpu.cycles:,} ({seconds:.6f} s)"
        )
        cells = [f"r{number}={value:X}".ljust(6) for number, value in enumerate(cpu.registers)]
        for start in (0, 8):
            self._say(" ".join(cells[start : start + 8]).rstrip())

    def _ram(self, _: str) -> None:
        cpu = self._cpu
        self._say(f"     {_digits(range(16))}  status")
        for at in range(0, len(cpu.ram), 16):
            status = cpu.status[at // 4 : at // 4 + 4]
            self._say(f"{at:03X}  {_digits(cpu.ram[at : at + 16])}  {_digits(status)}")

    def _backtrace(self, _: str) -> None:
        self.show_place()
        for call in reversed(self._emulator.calls):
            row = f"called from {self._describe(call.address)}"
            if call.overwrote:
                row += "  <- a fourth nested call: the stack holds three"
            if call.lost_to is not None:
                culprit = self._describe(call.lost_to)
                row += f"\n  ^ its return was lost to the fourth nested call, at {culprit}"
            self._say(row)

    def _reset(self, _: str) -> None:
        self._emulator.reset()
        if self._follower:
            self._follower.restart()
        self._watches = dict.fromkeys(self._watches, 0)
        self.show_place()

    def _quit(self, _: str) -> None:
        self.has_quit = True

    def _ram_address(self, text: str) -> int | None:
        """The label of an instruction is an address in ROM, whatever its value."""
        is_code = self._source.labels.get(text.lower()) in self._source.origins
        address = _hex(text) if is_code else self._emulator.symbols.get(text, _hex(text))
        return address if address in range(len(self._cpu.ram)) else None

    def _addresses(self, place: str) -> list[int]:
        """A source line that is repeated, or that calls a macro, has several."""
        name, plus, offset = (part.strip() for part in place.lower().partition("+"))
        origins = self._source.origins.items()
        if lines := [at for at, origin in origins if origin.place.lower() == place.lower()]:
            return lines
        address = self._source.labels.get(name, _hex(name))
        if address is None or (plus and not re.fullmatch("[0-9]{1,4}", offset)):
            wanted = "a label, a FILE:LINE with code on it, or " if self._source.origins else ""
            raise UsageError(f"there is no place {quoted(place)}; give {wanted}a hex address")
        if (address := address + int(offset or 0)) >= ROM_SIZE:
            raise UsageError(f"{quoted(place)} is past the last address, {ROM_SIZE - 1:X}")
        return [address]

    def _describe(self, address: int) -> str:
        rom, after = self._cpu.rom, address + 2
        is_as_built = rom[address:after] == self._image[address:after]  # WPM may have changed it
        if is_as_built and (origin := self._source.origins.get(address)):
            text = f"{origin.place}: {' '.join(origin.text.split())}"
        else:
            text = format_instruction(decode(rom, address))
        return escaped(f"{self._source.describe(address)}  {text}")

    def _show_output(self, codes: bytes, is_parked: bool) -> None:
        """Show what the ROM has sent, made safe for a screen, and any new warning."""
        rows = re.sub("[\r\0\x7f\x11]", "", without_parity(codes)).split("\n")
        if text := "\n".join(map(escaped, rows)):
            self._write(text)
            self._is_in_mid_row = not text.endswith("\n")
        warnings = self._machine.take_warnings(is_parked=is_parked)
        for warning in warnings:
            self._say(f"Warning: {escaped(warning.message)}.")
        self._has_warned = bool(warnings)

    def _say(self, text: str) -> None:
        self._write(f"\n{text}\n" if self._is_in_mid_row else f"{text}\n")
        self._is_in_mid_row = False


def _hex(text: str) -> int | None:
    match = re.fullmatch(r"(?:0x|\$)?([0-9a-f]{1,8})h?", text.lower())
    return int(match[1], 16) if match else None


def _digits(values: Iterable[int]) -> str:
    return " ".join(f"{value:X}" for value in values)
