"""A daemon of a LocalFederation. It ends when its parent's pipe closes, however the parent ended."""

import os
import shutil
import sys
import threading
from pathlib import Path

from fedtsc_node.daemon.serving import serve
from fedtsc_node.store.folder import NodeFolder


def main() -> None:
    path = Path(sys.argv[1])

    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        shutil.rmtree(path.parent, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    serve(NodeFolder(path), lambda address: print(address, flush=True))
