"""`swarmrig view`."""

from contextlib import suppress
from threading import Thread
from typing import Annotated

import typer

from swarmrig.cli.recorded import RecordingArgument, TrustOption, warn_if_cut_off
from swarmrig.formats.recording import Recording, load_run
from swarmrig.view.address import listen
from swarmrig.view.reel import Reel
from swarmrig.view.server import Server


def command(
    folder: RecordingArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The default is any free one.")] = 0,
    trusted: TrustOption = False,
) -> None:
    """Replay a recorded run in the browser."""
    recording, address = load_run(folder), listen(port)
    reel = Reel(recording.setup, trusted)
    Thread(target=_load, args=(reel, recording), daemon=True).start()
    print(f"Replay: {address.url}\nCtrl-C stops serving it.", flush=True)
    with suppress(KeyboardInterrupt):
        Server(reel, address).serve()


def _load(reel: Reel, recording: Recording) -> None:
    reel.load(recording)
    warn_if_cut_off(recording)
