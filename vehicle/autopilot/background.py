"""A job that goes on beside the main thread for the length of a `with` block."""

import threading
from collections.abc import Callable
from typing import Self


class Background:
    """A thread that runs for the length of a `with` block."""

    def __init__(self) -> None:
        self.failure: Exception | None = None
        """What ended the job early, if anything did."""
        self.on_failure: Callable[[Exception], None] = lambda _: None
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def _work(self) -> None:
        """Returns soon after `_over` is set."""
        raise NotImplementedError

    def _run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self.failure = error
            self.on_failure(error)
