"""Carries a link between two partners through P0, inside their own TLS session."""

import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from fedtsc_client.errors import JobError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.transport.link import Link

_LENGTH_BYTES = 4
_LONGEST_FRAME = 2 * codec.CHUNK_BYTES
# P0 holds what a fast partner sends to a slow one, so a sender stays only this far ahead of its receipts.
WINDOW_BYTES = 8 << 20
# An empty frame is the receipt for this many bytes.
_RECEIPT_BYTES = 1 << 20


class Tunnel:
    """`send` takes ciphertext towards the peer, and `feed` gets what comes back.

    The calling side starts the handshake with `feed(b"")`. The handshake names the job, as its application
    protocol, so that P0 cannot join the tunnels of two jobs.
    """

    def __init__(
        self,
        link: Link,
        job: str,
        own: tuple[Path, Path],
        pinned: bytes,
        send: Callable[[bytes], None],
        calling: bool,
    ) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT if calling else ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version, context.check_hostname = ssl.TLSVersion.TLSv1_3, False
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_cert_chain(*own)
        context.set_alpn_protocols([job])
        context.load_verify_locations(cadata=pinned.decode())
        self._link, self._send, self._pinned = link.claim(), send, ssl.PEM_cert_to_DER_cert(pinned.decode())
        self._incoming, self._outgoing, self._plain = ssl.MemoryBIO(), ssl.MemoryBIO(), bytearray()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=not calling)
        self._lock = threading.Lock()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._secured = False
        self._written = self._acknowledged = self._unacknowledged_reads = 0

    def feed(self, ciphertext: bytes) -> None:
        try:
            with self._lock:
                self._incoming.write(ciphertext)
                with suppress(ssl.SSLWantReadError):
                    self._shake_hands()
                    while piece := self._tls.read(_LONGEST_FRAME):
                        self._plain += piece
                self._flush()
            # Only the link's reader brings bytes, so only it delivers.
            if ciphertext:
                self._deliver_frames()
        except ssl.SSLError, DecodeError:
            self._link.fail(JobError(f"the TLS session with {self._link.peer}, relayed by P0, is not valid"))

    def drain(self) -> None:
        """Wait until a closed link's last frames are on their way."""
        if self._secured:
            self._writer.join()

    def _shake_hands(self) -> None:
        if not self._secured:
            self._tls.do_handshake()
            if (
                self._tls.getpeercert(binary_form=True) != self._pinned
                or not self._tls.selected_alpn_protocol()
            ):
                raise ssl.SSLError
            self._writer.start()
            self._secured = True

    def _deliver_frames(self) -> None:
        while len(self._plain) >= _LENGTH_BYTES:
            end = _LENGTH_BYTES + int.from_bytes(self._plain[:_LENGTH_BYTES])
            if end > _LONGEST_FRAME:
                raise DecodeError
            if len(self._plain) < end:
                return
            self._take(bytes(self._plain[_LENGTH_BYTES:end]))
            del self._plain[:end]

    def _take(self, encoded: bytes) -> None:
        if not encoded:
            self._acknowledged += _RECEIPT_BYTES
            return
        # Receipts go first, since this frame may be the one that ends the job here.
        receipts, self._unacknowledged_reads = divmod(
            self._unacknowledged_reads + len(encoded), _RECEIPT_BYTES
        )
        for _ in range(receipts):
            self._seal(b"")
        self._link.deliver(pb.Frame.FromString(encoded))

    def _write(self) -> None:
        # A broken session has been reported by `feed`.
        with suppress(ssl.SSLError):
            for frame in self._link.outgoing():
                while self._written - self._acknowledged > WINDOW_BYTES and not self._link.error:
                    time.sleep(0.002)
                self._seal(encoded := frame.SerializeToString())
                self._written += len(encoded)

    def _seal(self, encoded: bytes) -> None:
        with self._lock:
            self._tls.write(len(encoded).to_bytes(_LENGTH_BYTES) + encoded)
            self._flush()

    def _flush(self) -> None:
        if ciphertext := self._outgoing.read():
            self._send(ciphertext)
