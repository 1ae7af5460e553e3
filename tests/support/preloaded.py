"""What the daemons of forking.py would otherwise each import."""

import atexit
import gc
import importlib
import pkgutil

gc.disable()
for package in map(importlib.import_module, ["fedtsc_client", "fedtsc_node"]):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
# These are imported only once they are used.
for name in ("support.forking", "scipy.sparse", "torch._dynamo"):
    importlib.import_module(name)
gc.freeze()
gc.enable()
atexit.register(gc.unfreeze)
