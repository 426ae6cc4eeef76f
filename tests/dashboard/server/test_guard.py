import httpx2
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pagefault.dashboard.server.guard import new_owner_token
from tests.servers import Server, pagefault

ROUTES = ["/", "/api/stats", "/api/conversations", "/metrics", "/v1/traces", "/_stcore/health", "/replay"]
TOKEN = "a-long-secret"


def open_websocket(server, **options):
    with connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None, **options) as websocket:
        return websocket.response.status_code


@pytest.mark.parametrize("path", [*ROUTES, "/healthz"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_every_route_refuses_other_sites(shared_server, path, headers):
    assert shared_server.http.get(path, headers=headers).status_code == 403


def test_the_websocket_opens_for_its_own_origin_only(shared_server):
    assert open_websocket(shared_server, origin=shared_server.url) == 101
    with pytest.raises(InvalidStatus, match="403"):
        open_websocket(shared_server, origin="https://other.example")


def test_pages_may_contact_no_other_origin(shared_server):
    response = shared_server.http.get("/", headers={"Host": f"localhost:{shared_server.port}"})
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_erasing_needs_the_secret_beside_the_store(shared_server):
    assert shared_server.http.post("/api/operations/prune", content=b"\x91\x00").status_code == 403


def test_spans_meant_for_another_store_are_refused_but_a_vendors_key_is_ignored(shared_server):
    def status(token):
        return shared_server.http.post("/v1/traces", json={}, headers={"Authorization": f"Bearer {token}"}).status_code

    assert (status(new_owner_token()), status("left-over-from-another-backend")) == (401, 200)


def test_listening_beyond_loopback_needs_a_token(home):
    done = pagefault("serve", "--host", "0.0.0.0", "--port", 0, "--no-browser")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "PAGEFAULT_TOKEN" in done.stderr


def test_a_token_guards_otlp_the_api_and_the_pages(home, monkeypatch, browser):
    monkeypatch.setenv("PAGEFAULT_TOKEN", TOKEN)
    with Server(home / "traces.duckdb") as server:
        for headers in (
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": "Basic ???"},
            {"Cookie": "pagefault="},
        ):
            assert {server.http.get(path, headers=headers).status_code for path in ROUTES} == {401}
        with pytest.raises(InvalidStatus):
            open_websocket(server)
        bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "container-name:4318"}
        assert httpx2.post(f"{server.url}/v1/traces", json={}, headers=bearer, trust_env=False).status_code == 200
        with browser.new_context(http_credentials={"username": "me", "password": TOKEN}) as context:
            page = context.new_page()
            page.goto(f"{server.url}/connect")
            page.get_by_text("/v1/traces").first.wait_for(timeout=60_000)
            assert TOKEN not in page.content()
        assert pagefault("sql", "SELECT 1").returncode == 0
    assert TOKEN not in server.log.read_text()
