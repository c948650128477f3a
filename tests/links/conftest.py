from contextlib import closing

import pytest

from edge_tld.links.opening import open_links
from edge_tld.settings.link_spec import parse_link
from edge_tld.settings.links import LinkSettings
from tests.links.ends import SerialEnd, UdpEnd
from tests.links.reports import wait_for


@pytest.fixture
def udp():
    with closing(UdpEnd()) as end:
        yield end


@pytest.fixture
def serial(tmp_path):
    with closing(SerialEnd(tmp_path / "tty")) as end:
        yield end


@pytest.fixture
def commands():
    return []


@pytest.fixture
def open_link(commands):
    opened = []

    def open_one(text, live=True, **settings):
        opened.extend(open_links([parse_link(str(text))], LinkSettings(**settings), commands.append, live=live))
        wait_for(lambda: opened[-1].health().fault != "not open yet")
        return opened[-1]

    yield open_one
    for link in opened:
        link.close()
