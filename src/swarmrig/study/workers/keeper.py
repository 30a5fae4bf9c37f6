"""The process that keeps a pool's workers.

It loads the rig once and forks the workers, so a replacement is ready in milliseconds. It runs no user's code
itself, which leaves it free to kill a worker whose pulse has stopped, and to take its own process group down when
its standard input closes. That happens however the study's process ends, SIGKILL included.
"""

import fcntl
import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
import traceback
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from swarmrig.study.workers.heartbeat import HEARTBEAT, WorkerLost

_GRACE_S = 4.0  # the sim's own watchdog acts within a second of the limit, and can say where the agent was
_CHECK_EVERY_S = 0.5


class _Job(NamedTuple):
    number: int
    call: bytes
    retried: bool = False


class _Worker:
    def __init__(self, study: Connection) -> None:
        HEARTBEAT.share()
        self.pulse = HEARTBEAT.slots
        self.link, far_end = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=_work, args=(far_end, study, self.link))
        self.process.start()
        far_end.close()
        self.job: _Job | None = None

    def give(self, job: _Job) -> None:
        self.job = job
        with suppress(OSError):  # its death is noticed in the next round
            self.link.send_bytes(job.call)

    def is_overdue(self) -> bool:
        return time.monotonic() > self.pulse[0] + _GRACE_S

    def end(self) -> WorkerLost:
        hung = self.is_overdue()
        self.process.join(0 if hung else 1)
        self.process.kill()
        self.process.join()
        self.link.close()
        status = self.process.exitcode or 0
        died = f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        problem = "it did not return within step_timeout_s, and was killed" if hung else f"its process {died}"
        _, tick, node = self.pulse
        return WorkerLost(problem, int(node) if node >= 0 else None, int(tick))


def _work(link: Connection, *not_ours: Connection) -> None:
    for connection in not_ours:
        connection.close()
    with suppress(EOFError, BrokenPipeError):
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


def _serve(study: Connection, width: int) -> None:
    workers, queue = list[_Worker](), deque[_Job]()
    while True:
        while queue and (len(workers) < width or not all(worker.job for worker in workers)):
            if all(worker.job for worker in workers):
                workers.append(_Worker(study))
            next(worker for worker in workers if not worker.job).give(queue.popleft())
        ready = wait([study, *(worker.link for worker in workers)], _CHECK_EVERY_S)
        if study in ready:
            queue.append(_Job(*study.recv()))
        for worker in workers.copy():
            if worker.link in ready and worker.job and (answer := _answer(worker.link)):
                study.send((worker.job.number, answer))
                worker.job = None
            elif worker.link in ready or worker.is_overdue() or not worker.process.is_alive():
                workers.remove(worker)
                job, hung, lost = worker.job, worker.is_overdue(), worker.end()
                if job and (hung or job.retried):
                    study.send((job.number, pickle.dumps((False, lost))))
                elif job:  # it may have been killed from outside, which is not the agent's doing
                    queue.appendleft(job._replace(retried=True))


def _answer(link: Connection) -> bytes | None:
    try:
        return link.recv_bytes()
    except (EOFError, OSError):
        return None


def _end_all(*_: object) -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def main(descriptor: int, width: int) -> None:
    # A signal, so that the end of the study is heard during a long first compilation too.
    signal.signal(signal.SIGIO, _end_all)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    try:
        from swarmrig.study.worker_job import warm_up

        warm_up()
        _serve(Connection(descriptor), width)
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        _end_all()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
