from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from factory import example_records, jsonl, ticket


@pytest.fixture
def client(serve):
    with httpx.Client(base_url=serve()[0], timeout=60, trust_env=False) as opened:
        yield opened


def test_the_api_returns_the_clis_json(client, example):
    assert client.get("/api/related/p7t").json() == example.json("p7t")
    assert client.get("/api/search?q=docks&status=closed&n=2").json() == example.json(
        "search", "docks", "--status", "closed", "-n", 2
    )
    assert client.get("/api/decisions?since=2026-03-10").json() == example.json("decisions", "--since", "2026-03-10")
    assert client.get("/api/ask/p7t?q=logging&q=deletion").json() == example.json("ask", "p7t", "logging", "deletion")
    assert {"/api/related/{id}", "/api/search"} <= client.get("/openapi.json").json()["paths"].keys()


def test_errors_are_json_with_a_fitting_status(client):
    paths = {"/api/related/nope": 404, "/api/page/ticket/nope": 404, "/api/search?q=": 400, "/api/search?q=a&n=0": 422}
    paths |= {"/api/ask/nope?q=a": 404, "/api/ask/p7t": 422, f"/api/ask/p7t?{'q=a&' * 9}": 400}
    for path, status in (paths | {"/api/decisions?since=soon": 400, "/%2e%2e/api.py": 404}).items():
        response = client.get(path)
        assert (path, response.status_code, list(response.json())) == (path, status, ["error"])
    assert client.post("/api/search?q=a").status_code == 405


def test_a_foreign_host_is_refused(client):
    hosts = {"localhost:1": 200, "[::1]:1": 200, "127.0.0.1": 200, "evil.example": 403, "127.0.0.1.evil.example:1": 403}
    assert {host: client.get("/api/status", headers={"Host": host}).status_code for host in hosts} == hosts


def test_listening_elsewhere_needs_a_token(example):
    done = example.run("serve", "--host", "0.0.0.0")
    assert done.returncode == 1
    assert "BD_RELATED_TOKEN" in done.stderr


def test_a_token_is_required_of_every_request(serve):
    with httpx.Client(base_url=serve(BD_RELATED_TOKEN="s3cret")[0], timeout=60, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/", "/api/status", "/api/status?token=wrong")] == [401] * 3
        assert client.get("/api/status", headers={"Authorization": "Bearer s3cret"}).status_code == 200
        assert client.get("/?token=s3cret").status_code == 303
        assert client.get("/api/status").status_code == 200


def test_a_taken_port_gets_one_line(client, example):
    done = example.run("serve", "--port", client.base_url.port)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "try another --port" in done.stderr


def test_clients_get_answers_while_the_tracker_changes(client, example):
    with ThreadPoolExecutor(10) as pool:
        paths = ["/api/related/p7t", "/api/search?q=docks", "/api/page/board"] * 30
        pending = [pool.submit(client.get, path) for path in paths]
        for number in range(10):
            (draft := example.root / "draft").write_text(
                jsonl([*example_records(), ticket(f"velo-n{number}", "Heron")])
            )
            draft.replace(example.export)
            assert client.get("/api/search?q=heron").json()["results"][0]["id"] == f"velo-n{number}"
    assert {response.result().status_code for response in pending} == {200}
