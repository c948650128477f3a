import contextlib

import pytest

from tests.service.running import Board


@pytest.fixture
def board():
    with contextlib.closing(Board()) as board:
        yield board
