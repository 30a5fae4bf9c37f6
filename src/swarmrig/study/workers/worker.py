"""A worker's process: it carries out pickled calls, one at a time."""

import math
import os
import pickle
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from swarmrig.api.heartbeat import HEARTBEAT


def main(descriptor: int, heartbeat: int) -> None:
    os.dup2(2, 1)  # what agents print must not get into a study's own output
    HEARTBEAT.share(heartbeat)
    link = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        while True:
            call = link.recv_bytes()
            try:
                function, arguments = pickle.loads(call)
                answer = True, function(*arguments)
            except Exception as error:
                error.add_note("In a worker:\n" + traceback.format_exc())
                answer = False, error
            HEARTBEAT.beat(math.inf)
            sys.stdout.flush()
            link.send(answer)
