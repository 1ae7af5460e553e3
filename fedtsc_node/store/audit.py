"""A node's append-only record of its jobs, as JSON lines. It never holds data values."""

import datetime
import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fedtsc_client.errors import JobError

FORMAT = 1


class AuditLog:
    def __init__(self, path: Path, owner: str) -> None:
        self.path, self._owner = path, owner
        self._lock = threading.Lock()

    def write(self, job: str, event: str, **fields: Any) -> None:
        """Raises if the entry cannot be written, so that nothing happens unrecorded."""
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        line = (
            json.dumps({"format": FORMAT, "time": time, "job": job, "event": event} | fields).encode() + b"\n"
        )
        try:
            with (
                self._lock,
                open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
            ):
                # A full disk may have cut the last entry short.
                if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                    line = b"\n" + line
                file.write(line)
                file.flush()
                if event != "opening":
                    os.fsync(file.fileno())
        except OSError as error:
            raise JobError(f"{self._owner} cannot write its audit log: {error.strerror}") from None

    def entries(self) -> Iterator[dict[str, Any]]:
        if not self.path.is_file():
            return
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    yield json.loads(line)
                except ValueError:
                    continue
