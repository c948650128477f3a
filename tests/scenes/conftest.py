import pytest

from edge_tld import Tracker
from tests.scenes.stage import Stage, sprite, wander


@pytest.fixture(params=[1, 2])
def seed(request):
    return request.param


@pytest.fixture
def stage(seed):
    return Stage(seed)


@pytest.fixture
def target(seed):
    return sprite(seed)


@pytest.fixture
def tracker(stage, target):
    """It has followed the wandering target through steps 0 to 59."""
    tracker = Tracker()
    tracker.init(stage.shot((target, wander(0))), wander(0))
    for step in range(1, 60):
        assert tracker.update(stage.shot((target, wander(step)))).state == "tracking"
    return tracker
