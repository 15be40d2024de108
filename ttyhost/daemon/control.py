"""The daemon's end of the control socket.

A request is one line of JSON, and so is its reply. After the reply to `watch`, the paper follows.
After the reply to `panel` come scenes, a line of JSON each.
"""

import asyncio
import json
import logging
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from ttyhost.daemon.host import Host
from ttyhost.daemon.scenes import scene_of
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.panel import FRAMES_A_SECOND, Scene
from ttyhost.system import channel
from ttyhost.tasks import end_task, log_fault, start_task

log = logging.getLogger(__name__)

LONGEST_REQUEST = 4096  # bytes
MOST_CLIENTS = 64
PATIENCE = 10.0  # seconds, for a request to come or for its reply to be read
ACCEPT_RETRY = 0.25
MOST_UNREAD = 1_000_000  # bytes of paper


@asynccontextmanager
async def under_control(host: Host, path: Path | None) -> AsyncIterator[None]:
    """Run `host` with a control socket. If none can be made in the usual place, it does without."""
    async with AsyncExitStack() as stack:
        try:
            listener, is_secret = stack.enter_context(channel.listening(path))
        except TtyhostError as error:
            if path:
                raise
            await stack.enter_async_context(host)
            log.warning("status, reload and watch will not work: %s", error)
        else:
            await stack.enter_async_context(host)
            clients = _Clients(host, is_secret)
            stack.push_async_callback(clients.dismiss)
            stack.push_async_callback(end_task, start_task(clients.accept_all(listener), "control"))
        yield


class _Clients:
    def __init__(self, host: Host, is_secret: Callable[[bytes], bool]) -> None:
        self._host = host
        self._is_secret = is_secret
        self._tasks: set[asyncio.Task[None]] = set()

    async def accept_all(self, listener: socket.socket) -> None:
        """asyncio's own server multiplies its retries while there are no descriptors left."""
        listener.setblocking(False)
        trouble = None
        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                self._accept(*await asyncio.open_connection(sock=connection, limit=LONGEST_REQUEST))
                trouble = None
            except OSError as error:
                if error.strerror != trouble:
                    log.warning("control: cannot take a request: %s", trouble := error.strerror)
                await asyncio.sleep(ACCEPT_RETRY)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tasks) >= MOST_CLIENTS:
            _reply(writer, {"error": f"the daemon has {MOST_CLIENTS} clients already; end a watch"})
            writer.close()
            return
        self._tasks.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._tasks.remove)

    async def dismiss(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(PATIENCE):
                if not self._is_secret(await reader.readexactly(channel.SECRET_SIZE)):
                    return
            try:
                await self._obey(await _request(reader), reader, writer)
            except TtyhostError as error:
                _reply(writer, {"error": str(error), "is_usage": isinstance(error, UsageError)})
            writer.close()
            async with asyncio.timeout(PATIENCE):
                await writer.wait_closed()
        except (OSError, EOFError):  # it has gone, or has run out of time
            pass
        except Exception as error:
            log_fault("control", "a fault ended a request", error)
        finally:
            writer.transport.abort()

    async def _obey(
        self, request: Any, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        match request:
            case {"command": "status"}:
                _reply(writer, self._host.status() | {"pid": os.getpid()})
            case {"command": "reload"}:
                reloading = asyncio.create_task(self._host.reload())
                giving_up = asyncio.create_task(reader.read(1))
                try:
                    await asyncio.wait([reloading, giving_up], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    await asyncio.gather(end_task(reloading), end_task(giving_up))
                if reloading.cancelled():
                    return
                report, is_whole = reloading.result()
                _reply(writer, {"report": report, "is_whole": is_whole})
            case {"command": "watch", "name": str(name)}:
                watchers, watcher = self._host.service(name).watchers, _SocketWatcher(writer)
                _reply(writer, {})
                watchers.add(watcher)
                try:
                    await reader.read(1)  # it has nothing to say, but for its end
                finally:
                    watchers.remove(watcher)
            case {"command": "panel", "name": str(name)}:
                self._host.service(name)
                _reply(writer, {})
                await self._send_scenes(name, reader, writer)
            case _:
                raise UsageError("the daemon does not know that request; it may be another version")

    async def _send_scenes(
        self, name: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """A panel that is slow to read misses some."""
        sent = None
        while True:
            sessions = self._host.service(name).sessions
            scene = scene_of(sessions[-1]) if sessions else Scene()
            if scene != sent and not writer.transport.get_write_buffer_size():
                _reply(writer, {"scene": (sent := scene)})
            with suppress(TimeoutError):
                await asyncio.wait_for(reader.read(1), 1 / FRAMES_A_SECOND)
                return


class _SocketWatcher:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._transport = writer.transport

    def show(self, text: str) -> None:
        if self._transport.is_closing():
            return
        if self._transport.get_write_buffer_size() > MOST_UNREAD:
            log.info("control: a watcher has stopped reading, and is dropped")
            self._transport.abort()
        else:
            self._transport.write(text.encode())

    def close(self) -> None:
        self._transport.close()


async def _request(reader: asyncio.StreamReader) -> Any:
    async with asyncio.timeout(PATIENCE):
        with suppress(ValueError, RecursionError):
            return json.loads(await reader.readline())
    return None


def _reply(writer: asyncio.StreamWriter, document: dict[str, Any]) -> None:
    writer.write(json.dumps(document).encode() + b"\n")
