import pytest
from flying import ROOT, need
from hypothesis import HealthCheck, settings

settings.register_profile("swarmrig", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("swarmrig")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside reference data beside the checkout."""
    folder = ROOT.parent / "shared"
    need(folder.is_dir(), "the outside reference data is not beside this checkout")
    return folder
