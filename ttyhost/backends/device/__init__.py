"""The device backend: the game runs on a real board, which its visitors take turns at."""

from functools import partial

from ttyhost.backends.base import BackendFactory, SharedResource
from ttyhost.backends.device.board import SharedBoard, real_name
from ttyhost.backends.device.queue import DeviceBackend
from ttyhost.backends.options import BoardOptions, DeviceOptions
from ttyhost.errors import UnsuitedError, UsageError
from ttyhost.options import build, declared, flag


def prepare(options: DeviceOptions, shared: dict[str, SharedResource]) -> BackendFactory:
    """Lines that name the same device get the same board, from `shared`."""
    if options.device_frame.data_bits < 7:
        raise UsageError(
            f"--device-frame {options.device_frame} cannot carry ASCII; use 7 or 8 bits"
        )
    if not options.device:
        raise UsageError("--backend device needs --device, with the board's port")
    if options.device_reset == "button":
        raise UsageError(
            "--device-reset button is for verify, bench and pytest, where someone is there to ask; "
            "for a board with only a button, give --device-reset none"
        )
    if options.dialogue == "hp41":
        raise UnsuitedError("dialogue", "--device-check cannot follow hp41; use full or squeezed")
    if options.strategy and not options.device_check:
        raise UnsuitedError(
            "strategy", "a board plays its own way; --strategy only tells --device-check which"
        )
    if (options.cold_start_at or 0) % 256:
        raise UsageError("the listing takes only a multiple of 256 for --cold-start-at")
    wanted = build(BoardOptions, vars(options))
    name = real_name(wanted.device)
    if name not in shared:
        shared[name] = SharedBoard(wanted)
    board = shared[name]
    assert isinstance(board, SharedBoard)
    for option in declared(BoardOptions):
        differs = getattr(wanted, option) != getattr(board.options, option)
        if differs and option not in ("device", "dialogue"):
            raise UsageError(
                f"lines that share {wanted.device} differ in {flag(option)}; give them one value"
            )
    board.wants_returns &= options.newline != "LF"
    strategy = options.strategy or "pittman"
    start = partial(DeviceBackend, board.queue, any_key=wanted.device_any_key, strategy=strategy)
    return BackendFactory(start, resources=(board,))
