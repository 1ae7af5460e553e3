"""Daemons that are forked from a process which has imported everything already.

The tests start hundreds, and a new interpreter takes half a second, or five with PyTorch. They are still
processes of their own. The tests of the alarms page, deployment and LocalFederation start real ones.
"""

import multiprocessing
import os
import sys
import threading

from fedtsc_node import cli
from fedtsc_node.local import child

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["support.preloaded"], on_error="fail")
# Starting a process polls all the others, which two threads must not do at once.
_STARTING = threading.Lock()


class Forked:
    """As much of `subprocess.Popen` as daemons need."""

    def __init__(self, main, arguments, log, new_session=False):
        (its_input, self._input), (output, its_output) = _CONTEXT.Pipe(False), _CONTEXT.Pipe(False)
        given = (main, list(map(str, arguments)), its_input, its_output, log, dict(os.environ), new_session)
        self._process = _CONTEXT.Process(target=_run, args=given, daemon=True)
        with _STARTING, its_input, its_output, output:
            self._process.start()
            self.stdout = os.fdopen(os.dup(output.fileno()))
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self._input.close()
        self.wait()


def _run(main, arguments, its_input, its_output, log, environment, new_session):
    if new_session:
        os.setsid()
    os.dup2(its_input.fileno(), sys.stdin.fileno())
    os.dup2(its_output.fileno(), 1)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    os.environ.update(environment)
    sys.argv[1:] = arguments
    main()


def _command():
    cli.main()


def forked_command(arguments, log):
    """Stands for the `fedtsc` command."""
    return Forked(_command, arguments, log)


def local_daemon(folder):
    """Stands for LocalFederation's `_launch`."""
    return Forked(child.main, [folder.path], folder.path / "daemon.log", new_session=True)
