"""Puts a delaying, throttling proxy on loopback between every two daemons of a LocalFederation."""

import asyncio
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fedtsc_node.store.folder import NodeFolder

ROUND_TRIP_SECONDS = 0.04
# Each party has one uplink, which all of its links share.
UPLINK_BYTES_PER_SECOND = 100e6 / 8
_BUFFER_SECONDS = 0.05


async def _carry(reader, writer, sender, busy_until):
    in_flight = asyncio.Queue()

    async def deliver():
        while (item := await in_flight.get()) is not None:
            await asyncio.sleep(item[0] - time.monotonic())
            writer.write(item[1])
        writer.close()

    delivering = asyncio.create_task(deliver())
    with suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            busy_until[sender] = (
                max(busy_until[sender], time.monotonic()) + len(data) / UPLINK_BYTES_PER_SECOND
            )
            in_flight.put_nowait((busy_until[sender] + ROUND_TRIP_SECONDS / 2, data))
            await asyncio.sleep(busy_until[sender] - _BUFFER_SECONDS - time.monotonic())
    in_flight.put_nowait(None)
    await delivering


async def _connect(caller, card, busy_until, reader, writer):
    far_reader, far_writer = await asyncio.open_connection(*card.address.rsplit(":", 1))
    await asyncio.gather(
        _carry(reader, far_writer, caller, busy_until), _carry(far_reader, writer, card.name, busy_until)
    )


def add_wide_area(federation):
    loop, busy_until = asyncio.new_event_loop(), defaultdict(float)
    for name in federation.pids:
        folder = NodeFolder(federation.folder.parent / name)
        for card in folder.peers().values():
            server = loop.run_until_complete(
                asyncio.start_server(partial(_connect, name, card, busy_until), "127.0.0.1")
            )
            folder.add_peer(replace(card, address=f"127.0.0.1:{server.sockets[0].getsockname()[1]}"))
    # The proxies last as long as the process, and are idle once the federation has closed.
    threading.Thread(target=loop.run_forever, daemon=True).start()
