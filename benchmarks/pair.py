"""Runs engine code in two processes, over the product's own TLS links."""

import multiprocessing
import time

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.wire import fedtsc_pb2_grpc as stubs
from fedtsc_client.wire.channels import open_server
from fedtsc_node.daemon.runtime import tune_process
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.store.identity import new_credentials
from fedtsc_node.transport import streams
from fedtsc_node.transport.link import Link
from fedtsc_node.transport.reaching import Route, reach

_PATIENCE = 600


def run_pair(prepare, *arguments):
    """Both results, CPU seconds and bytes, with key set-up and all preprocessing counted.

    `prepare(me, *arguments)` makes a party's inputs and returns the protocol to time.
    """
    context, credentials = multiprocessing.get_context("spawn"), [new_credentials(), new_credentials()]
    port, results = context.Queue(), context.Queue()
    processes = [
        context.Process(target=_party, args=(me, credentials, port, results, prepare, arguments), daemon=True)
        for me in (0, 1)
    ]
    for process in processes:
        process.start()
    _, outputs, seconds, sent = zip(*sorted(results.get(timeout=_PATIENCE) for _ in processes), strict=True)
    for process in processes:
        process.kill()
    return outputs, sum(seconds), sum(sent)


def _party(me, credentials, port, results, prepare, arguments):
    tune_process()
    protocol, link = prepare(me, *arguments), Link(str(1 - me))
    start = time.process_time()
    own, theirs = credentials[me], credentials[1 - me].certificate
    if me == 0:
        route = Route("1", f"127.0.0.1:{port.get()}", theirs, own)
        streams.carry(link, route, reach(route), _PATIENCE)
    else:
        switchboard = streams.Switchboard(_PATIENCE)

        class Service(stubs.PeerServicer):
            def Connect(self, frames, context):
                return switchboard.answer("0", frames, context, lambda _: link)

        server, bound = open_server("127.0.0.1:0", lambda: own, lambda: [theirs])
        stubs.add_PeerServicer_to_server(Service(), server)
        server.start()
        port.put(bound)
    output = protocol(Group.establish(me, {1 - me: link}, Ledger(["0", "1"], Disclosure)))
    results.put((me, output, time.process_time() - start, link.bytes_sent))
    time.sleep(_PATIENCE)
