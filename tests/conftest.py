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
