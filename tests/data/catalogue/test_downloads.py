"""Downloads, against a loopback server that each test starts."""

import dataclasses
import hashlib
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pooch
import pytest

from metaeval.data.catalogue.downloads import locate_files
from metaeval.data.catalogue.entry import pinned
from metaeval.data.catalogue.registry import find_entry, load_entry
from metaeval.errors import InputError
from metaeval.progress import SILENT

CONTENT = b"a rated caption\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
NAME = "ratings (all).txt"
ROUTE = f"/owner/repository/abc123/data/{NAME}"
ENTRY = dataclasses.replace(
    find_entry("thumb"),
    folder="toy",
    files=pinned("owner/repository", "abc123", "data", {NAME: SHA256}),
)
SUMMEVAL_ROUTE = "/sfr-summarization-repo-research/model_annotations.aligned.jsonl"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = unquote(self.path)
        self.server.requests.append(route)
        if route not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[route]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut_after])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("METAEVAL_DATA", raising=False)
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.cut_after = {ROUTE: CONTENT}, [], None
        monkeypatch.setenv("METAEVAL_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_DATA", str(tmp_path / "own"))
    (tmp_path / "own" / "toy").mkdir(parents=True)
    return tmp_path / "own" / "toy"


def kept(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


def refusal(entry=ENTRY):
    with pytest.raises(InputError) as caught:
        locate_files(entry, SILENT)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def summeval_like(articles=100):
    scores = {"coherence": 2, "consistency": 5, "fluency": 4, "relevance": 3}
    rows = (
        {
            "id": f"article-{article}",
            "model_id": f"M{system}",
            "decoded": "a summary",
            "references": ["a reference"] * 11,
            "expert_annotations": [scores] * 3,
        }
        for article in range(articles)
        for system in range(16)
    )
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def test_a_file_is_downloaded_once_from_its_pinned_commit(server, cache):
    for _ in range(2):
        paths, hashes = locate_files(ENTRY, SILENT)
        assert paths[NAME].read_bytes() == CONTENT
        assert hashes == {NAME: SHA256}
    assert server.requests == [ROUTE]
    assert kept(cache) == [paths[NAME]]


def test_a_download_logs_nothing(server):
    records = []
    listener = logging.Handler()
    listener.emit = records.append
    pooch.get_logger().addHandler(listener)
    try:
        locate_files(ENTRY, SILENT)
        assert records == []
        pooch.get_logger().warning("Another user of pooch is still heard.")
        assert len(records) == 1
    finally:
        pooch.get_logger().removeHandler(listener)


def test_a_cut_transfer_keeps_nothing_and_can_be_tried_again(server, cache):
    server.cut_after = 100
    assert "cut short" in refusal()
    assert kept(cache) == []
    server.cut_after = None
    assert locate_files(ENTRY, SILENT)[0][NAME].read_bytes() == CONTENT


def test_a_download_with_a_wrong_checksum_is_not_kept(server, cache):
    server.files[ROUTE] = CONTENT + b"one more\n"
    assert f"does not have the SHA-256 {SHA256}" in refusal()
    assert kept(cache) == []


def test_a_404_is_named(server, cache):
    server.files.clear()
    assert "answered 404" in refusal()
    assert kept(cache) == []


def test_offline_says_which_file_to_put_where(own_folder):
    message = refusal()
    assert "cannot be reached" in message
    assert "https://raw.githubusercontent.com/owner/repository/abc123/data/" in message
    assert str(own_folder / NAME) in message


def test_the_place_named_offline_is_the_place_that_is_read(cache):
    place = cache / "datasets" / "toy" / NAME
    assert str(place) in refusal()
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(CONTENT)
    assert locate_files(ENTRY, SILENT)[0] == {NAME: place}


def test_a_mirror_that_is_no_web_address_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("METAEVAL_MIRROR", str(tmp_path))
    assert "METAEVAL_MIRROR is not an http" in refusal()


def test_a_cache_that_cannot_be_written_is_named(server, cache):
    cache.write_text("a file where the folder should be")
    assert "set METAEVAL_CACHE" in refusal()


def test_a_local_copy_is_used_without_any_request(server, own_folder):
    (own_folder / NAME).write_bytes(CONTENT)
    assert locate_files(ENTRY, SILENT)[0] == {NAME: own_folder / NAME}
    assert server.requests == []


def test_an_altered_local_copy_is_refused_and_left_alone(server, own_folder):
    (own_folder / NAME).write_bytes(b"edited")
    assert refusal().startswith(f"{own_folder / NAME} is not the published file")
    assert (own_folder / NAME).read_bytes() == b"edited"
    assert server.requests == []


def test_downloads_go_to_the_cache_and_never_into_the_users_folder(server, own_folder, cache):
    assert locate_files(ENTRY, SILENT)[0][NAME].is_relative_to(cache)
    assert kept(own_folder) == []


def test_summeval_is_accepted_by_its_counts(server):
    server.files[SUMMEVAL_ROUTE] = summeval_like()
    dataset = load_entry("summeval")
    assert len(dataset) == 1600
    assert dataset.origin.hashes == {
        "model_annotations.aligned.jsonl": hashlib.sha256(summeval_like()).hexdigest()
    }
    assert dataset.notes == ()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (summeval_like(articles=99), "1584 summaries, not 1600"),
        (summeval_like().replace(b'"M15"', b'"M14"'), "1500 pairs of article and system"),
        (summeval_like().replace(b'"fluency": 4', b'"fluency": 0'), "outside 1 to 5"),
        (b"<html>Sign in</html>", "not SummEval's records"),
    ],
    ids=["short", "repeated", "rescaled", "web page"],
)
def test_summeval_is_refused_by_its_counts(server, cache, body, cause):
    server.files[SUMMEVAL_ROUTE] = body
    assert cause in refusal(find_entry("summeval"))
    assert kept(cache) == []


def test_summevals_stand_in_is_held_to_its_own_checksum(own_folder):
    folder = own_folder.with_name("summeval")
    folder.mkdir()
    (folder / "summeval_16_systems.jsonl").write_bytes(summeval_like())
    assert "its SHA-256 is" in refusal(find_entry("summeval"))
