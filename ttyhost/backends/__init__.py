"""What runs the dialogue: which backend the options choose, and how it is made ready."""

from collections import ChainMap
from collections.abc import Container, Sequence
from typing import get_args

from ttyhost.backends.base import BackendFactory, SharedResource
from ttyhost.backends.options import (
    BackendOptions,
    BasicOptions,
    DeviceOptions,
    FirmwareOptions,
    MachineOptions,
    MenuOptions,
    NativeOptions,
    RomOptions,
)
from ttyhost.errors import UnsuitedError
from ttyhost.options import Option, Values, build, declared, flag, one_of

_BACKENDS: dict[str, type[BackendOptions]] = {
    "native": NativeOptions,
    "4004": FirmwareOptions,
    "basic": BasicOptions,
    "device": DeviceOptions,
}
_OF_ANY_BACKEND = declared(*get_args(BackendOptions))
del _OF_ANY_BACKEND["trust_adapter"], _OF_ANY_BACKEND["newline"]  # heeded, but a terminal's

# The options that only one backend has. These say what to run, and the rest adjust it.
_SAY_WHAT = {
    **dict.fromkeys(["rom", "board", "define", "include"], "4004"),
    "program": "basic",
    "device": "device",
}
_OWNERS = _SAY_WHAT | {
    option: name
    for name, cls in _BACKENDS.items()
    for option in declared(cls)
    if option in _OF_ANY_BACKEND and option not in declared(NativeOptions)
}

_BACKEND = Option(
    one_of(_BACKENDS),
    "What runs the game. An option below that belongs to one backend chooses it. [default: native]",
)

OPTIONS = {"backend": _BACKEND, **_OF_ANY_BACKEND}
SECTIONS = {
    "The game": {"backend": _BACKEND, **declared(NativeOptions)},
    "The emulated 4004": {"rom": OPTIONS["rom"], **declared(RomOptions)},
    "Tiny BASIC": declared(BasicOptions),
    "A real board": declared(DeviceOptions),
    "An exhibit": declared(MenuOptions),
}


def chosen_by(values: Values, in_use: Container[str | None] = ()) -> str | None:
    """The backend that these ask for. One that is `in_use` is not asked for by adjusting it."""
    owners = (name for option, name in _OWNERS.items() if values.get(option))
    asked = (name for name in owners if name not in in_use)
    said = (name for option, name in _SAY_WHAT.items() if values.get(option))
    named = "menu" if values.get("menu") else values.get("backend")
    return named or next(said, None) or next(asked, None)


def choose(layers: Sequence[Values], in_use: Container[str | None]) -> BackendOptions:
    """The layers are the command line's values, the line's own, and the defaults.

    `in_use` has the backends that any line's own values ask for.
    """
    command, own, defaults = layers
    values = ChainMap(*map(dict, layers))
    shared = chosen_by(command, in_use) or chosen_by(defaults, in_use)
    name = command.get("backend") or chosen_by(own) or shared or "native"
    if name == "menu" or command.get("menu"):  # its entries may have a use for any other option
        return build(MenuOptions, values)
    cls, title = _BACKENDS[name], f"--backend {name}"
    if cls is FirmwareOptions and "rom" in values:
        cls, title = RomOptions, f"{title} with --rom"
    for option in _OF_ANY_BACKEND:
        if values.get(option) and option not in declared(cls):  # one that is off asks for nothing
            raise UnsuitedError(
                option, f"{title} cannot do {flag(option)}; leave it out, or change --backend"
            )
    return build(cls, values)


def name_of(options: BackendOptions) -> str:
    names = {cls: name for name, cls in _BACKENDS.items()} | {MenuOptions: "menu"}
    return names.get(type(options), "4004")


def prepare(options: MachineOptions, shared: dict[str, SharedResource]) -> BackendFactory:
    """Check the options' values, and load whatever they name. Only that backend is imported.

    `shared` holds what the lines of one host may have in common, by name.
    """
    match options:
        case NativeOptions():
            from ttyhost.backends import native

            return native.prepare(options)
        case FirmwareOptions() | RomOptions():
            from ttyhost.backends import mcs4

            return mcs4.prepare(options)
        case BasicOptions():
            from ttyhost.backends import basic

            return basic.prepare(options)
        case DeviceOptions():
            from ttyhost.backends import device

            return device.prepare(options, shared)
