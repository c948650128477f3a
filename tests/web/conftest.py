import pytest

from tests.web.rig import Site


@pytest.fixture
def open_site():
    sites = []

    def open_one(**settings):
        sites.append(Site(**settings))
        return sites[-1]

    yield open_one
    for site in sites:
        site.close()


@pytest.fixture
def site(open_site):
    return open_site()
