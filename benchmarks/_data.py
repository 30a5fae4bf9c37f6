"""Where the reference data is that the repository does not carry."""

import os
from pathlib import Path

DATA = Path(os.environ.get("SWARMRIG_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
