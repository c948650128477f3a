import logging
import tempfile

import pytest


@pytest.fixture(autouse=True, scope="session")
def _away_from_real_services():
    """On a board, tests must neither command the installed service nor touch anybody's saved targets."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as environment:
        for name in ("NOTIFY_SOCKET", "WATCHDOG_USEC", "JOURNAL_STREAM", "RUNTIME_DIRECTORY", "STATE_DIRECTORY"):
            environment.delenv(name, raising=False)
        environment.setenv("EDGE_TLD_RUNTIME_DIR", f"{folder}/run")
        environment.setenv("XDG_STATE_HOME", f"{folder}/state")
        yield


@pytest.fixture(autouse=True)
def _log_levels_restored():
    """Commands set log levels for their whole process, which here is shared with the tests that follow."""
    yield
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("edge_tld"):
            logging.getLogger(name).setLevel(logging.NOTSET)
