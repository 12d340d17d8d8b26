"""Downloads, against a server of the test's own on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from conversions import refusal

from recbole_lcdr.data import downloads

CONTENT = b"an archive" * 100
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
TARGET = Path("raw/data.zip")


class Publisher(BaseHTTPRequestHandler):
    """Gives the server's ``answers`` in turn, and then the last one again."""

    def do_GET(self):
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.server.n_requests += 1
        if "recbole-lcdr" not in self.headers["User-Agent"]:
            answer = 403
        if isinstance(answer, int):
            return self.send_error(answer)
        self.send_response(200)
        self.send_header("Content-Length", len(CONTENT))
        self.send_header("Content-Type", "text/html" if answer == "page" else "application/zip")
        self.end_headers()
        self.wfile.write({"whole": CONTENT, "cut": CONTENT[:10]}.get(answer, CONTENT[::-1]))

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def direct_and_quick(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "SECONDS_BEFORE_RETRIES", (0, 0))


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Publisher) as running:
        running.n_requests = 0
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def fetch(port):
    downloads.download(f"http://127.0.0.1:{port}/data.zip", CHECKSUM, TARGET, show_progress=False)


def test_passing_faults_are_retried(server):
    server.answers = [503, "cut", "whole"]
    fetch(server.server_port)
    assert TARGET.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answer", "cause", "n_requests"),
    [
        (503, "HTTP 503 Service Unavailable", 3),
        (404, "HTTP 404", 1),
        ("cut", "broke before the file was complete", 3),
        ("page", "a web page", 1),
        ("other", "wrong checksum", 1),
    ],
)
def test_the_true_cause_is_given_and_nothing_is_kept(server, answer, cause, n_requests):
    server.answers = [answer]
    assert cause in refusal(fetch, server.server_port)
    assert server.n_requests == n_requests and not list(Path().glob("raw/*"))


@pytest.mark.parametrize("proxy", ["http://user:secret@127.0.0.1:{port}", "gopher://127.0.0.1:{port}", "http://"])
def test_a_proxy_fault_is_called_one(server, closed_port, monkeypatch, proxy):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", proxy.format(port=closed_port))
    message = refusal(fetch, server.server_port)
    assert "proxy" in message and "secret" not in message


def test_a_refused_connection_is_called_one(closed_port):
    assert "refused" in refusal(fetch, closed_port)
