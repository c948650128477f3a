import numpy as np
import pytest


@pytest.fixture(params=range(4), ids="seed{}".format)
def random(request):
    return np.random.default_rng(request.param)
