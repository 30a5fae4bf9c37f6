"""`swarmrig view`."""

from contextlib import suppress
from threading import Thread
from typing import Annotated

import typer

from swarmrig.cli.recorded import RecordingArgument, TrustOption, warn_if_cut_off
from swarmrig.recording.loading import load_run
from swarmrig.recording.mcap_file import Recording
from swarmrig.view.address import listen
from swarmrig.view.scene_store import SceneStore
from swarmrig.view.server import ViewServer


def command(
    folder: RecordingArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The default is any free one.")] = 0,
    trusted: TrustOption = False,
) -> None:
    """Replay a recorded run in the browser."""
    recording, address = load_run(folder), listen(port)
    store = SceneStore(recording.setup, trusted)
    Thread(target=_load, args=(store, recording), daemon=True).start()
    print(f"Replay: {address.url}\nCtrl-C stops serving it.", flush=True)
    with suppress(KeyboardInterrupt):
        ViewServer(store, address).serve()


def _load(store: SceneStore, recording: Recording) -> None:
    store.load(recording)
    warn_if_cut_off(recording)
