import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("swarmrig", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("swarmrig")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside reference data beside the checkout. CI must have it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("SWARMRIG_FULL_TESTS") else pytest.skip)(
            "the outside reference data is not beside this checkout"
        )
    return folder
