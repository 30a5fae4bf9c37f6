import gc
from contextlib import ExitStack, nullcontext
from functools import cache

import pytest
from flying import ROOT, need
from hypothesis import HealthCheck, settings

from swarmrig.caches import YOUNG_OBJECTS

LONGEST = "test_docs.py", "test_reproduce.py"

gc.set_threshold(YOUNG_OBJECTS)
settings.register_profile("swarmrig", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("swarmrig")


def pytest_collection_modifyitems(items):
    """The longest go first, so that no core is left idle at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)
    gc.freeze()


@pytest.fixture(scope="module")
def lasting_workers():
    """A module's studies share one pool of each width, as starting one takes longer than most of them."""
    from swarmrig.study.workers import starting

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        start = starting.Pool
        patch.setattr(starting, "Pool", cache(lambda width: nullcontext(stack.enter_context(start(width)))))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of outside reference data beside the checkout."""
    folder = ROOT.parent / "shared"
    need(folder.is_dir(), "the outside reference data is not beside this checkout")
    return folder
