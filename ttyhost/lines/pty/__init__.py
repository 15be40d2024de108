"""Ptys that strangers attach to. Only this module can be imported where there are none."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.lines.base import Line, LineOptions, Role
from ttyhost.options import Kind, Option
from ttyhost.outputs import check_new
from ttyhost.terminals.wiring import Wiring

_LINK = Kind("[LINK]", str, is_path=True)


def _parse_group(text: str) -> int:
    if sys.platform == "win32":
        raise ValueError("this system has no ptys; leave it out")
    import grp

    with suppress(KeyError):
        return grp.getgrnam(text).gr_gid
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError(f"there is no group {quoted(text)}; see /etc/group")
    return int(text)


def _parse_mode(text: str) -> int:
    if not re.fullmatch(r"0?[67][0-7]{2}", text):
        raise ValueError(
            f"{quoted(text)} is not a mode that lets the owner read and write, such as 660"
        )
    return int(text, 8)


@dataclass(frozen=True, kw_only=True)
class PtyOptions(LineOptions):
    kind: ClassVar[str] = "pty"
    role = Role.FIXED

    pty: Annotated[str, Option(_LINK, "Serve a new pty, and make LINK a symlink to it.", bare="")]
    pty_group: Annotated[
        int | None, Option(Kind("GROUP", _parse_group), "Let this group use the ptys.")
    ] = None
    pty_mode: Annotated[
        int | None, Option(Kind("MODE", _parse_mode), "The ptys' mode, such as 666.")
    ] = None

    @property
    def claim(self) -> str:
        return self.pty and os.path.abspath(self.pty)

    def check_place(self) -> None:
        if sys.platform == "win32":
            raise UsageError(
                "this system has no ptys; use --telnet 2323, --port, or `ttyhost play`"
            )
        from ttyhost.lines.pty.symlink import Symlink

        if self.pty:
            check_new(
                Path(self.pty), lambda at: Symlink(at).is_ours(), "a symlink that ttyhost left"
            )
        is_root = os.geteuid() == 0
        if not is_root and self.pty_group not in (None, os.getegid(), *os.getgroups()):
            raise TtyhostError(
                "the daemon's user must be in the --pty-group; join it, or name another"
            )

    def make_line(self, wiring: Wiring) -> Line:
        if sys.platform == "win32":
            raise NotImplementedError
        from ttyhost.lines.pty.line import PtyLine

        return PtyLine(self.pty, self.pty_group, self.pty_mode)
