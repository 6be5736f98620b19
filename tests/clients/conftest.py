import pytest

from tests.clients.harness import CLIENTS, pua
from tests.clients.other_clients import OTHER_CLIENTS
from tests.conftest import require


@pytest.fixture(params=CLIENTS)
def client(request, tmp_path):
    """Each real client in turn. Parametrize with `indirect=True` to choose among them."""
    kind = (CLIENTS | OTHER_CLIENTS)[request.param]
    require(kind.available(), "node, unshare and `npm install` in tests/clients")
    return kind(tmp_path)


@pytest.fixture
def live(client):
    pua(client, "install", client.host)
    pua(client, "live", "policy", "pua")  # Its levels are the simplest to reach.
    yield client
    assert "Problems that hooks met: none" in pua(client, "doctor")
