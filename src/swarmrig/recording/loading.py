"""Opens a recorded run, whether the emulator wrote it or nodes in the field did."""

from pathlib import Path

from swarmrig.node.onboard_log import LOG_SUFFIX
from swarmrig.recording.field_recording import FieldRecording
from swarmrig.recording.mcap_file import Recording


def load_run(folder: str | Path) -> Recording:
    path = Path(folder)
    is_from_the_field = path.suffix == LOG_SUFFIX or any(path.glob(f"*{LOG_SUFFIX}"))
    return FieldRecording(path) if is_from_the_field else Recording(path)
