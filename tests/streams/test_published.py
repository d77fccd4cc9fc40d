import gzip
import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rillet import StreamError, open_stream
from rillet.streams.published import PUBLISHED, find_copy
from rillet.streams.stream import Stream


@pytest.fixture
def serve(monkeypatch):
    """Publish bytes on a server of the test's own, and give their address."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            serve.requests += 1
            self.send_response(200 if self.path in files else 404)
            if serve.requests <= serve.dropped:
                self.send_header("Content-Length", 10**6)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    def serve(content, path="/file"):
        files[path] = content
        return f"http://127.0.0.1:{server.server_port}/file"

    serve.requests = serve.dropped = 0
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield serve
        server.shutdown()


@pytest.fixture
def shorten(monkeypatch):
    def shorten(name, **changes):
        monkeypatch.setitem(PUBLISHED, name, replace(PUBLISHED[name], **changes))

    return shorten


def unpacked(path):
    return gzip.decompress(path.read_bytes())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def values_of(stream):
    return [(list(x.values()), str(y)) for x, y in stream]


def test_a_download_is_checked_kept_and_not_repeated(rillet, serve, data, tmp_path, monkeypatch):
    url = serve(unpacked(data("weather.csv.gz")))
    for _ in range(2):
        done = rillet("streams", "fetch", "Weather", "--data", "cache", "--url", url)
        assert (done.status, done.out, serve.requests) == (0, "cache/weather.csv\n", 1)
    monkeypatch.setenv("RILLET_DATA", "cache")
    stream = rillet("evaluate", "weather", "--learner", "ht", "--json").json["stream"]
    assert (stream["name"], stream["rows"]) == ("weather", 18_159)


@pytest.mark.parametrize(
    ("name", "content", "path", "cause"),
    [
        ("weather", b"a,b\n1,2\n", "/file", "SHA256"),
        ("weather", b"", "/elsewhere", "404"),
        ("insects-abrupt", b"<html>Sign in</html>\n", "/file", "not the stream"),
        ("insects-abrupt", (b"1.5," * 33 + b"2\n") * 10, "/file", "10 rows came"),
    ],
)
def test_a_bad_download_leaves_nothing(rillet, serve, tmp_path, name, content, path, cause):
    done = rillet("streams", "fetch", name, "--data", "cache", "--url", serve(content, path))
    assert done.status == 2
    assert cause in done.err
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_published_file_without_a_header_has_its_label_first(rillet, serve, shorten, data):
    lines = unpacked(data("susy_first1000.csv.gz")).decode().split()[1:]
    bare = "".join("{2},{0}\n".format(*line.rpartition(",")) for line in lines)
    shorten("susy", rows=1000)
    url = serve(gzip.compress(bare.encode()))
    assert rillet("streams", "fetch", "susy", "--data", "cache", "--url", url).status == 0
    copy = open_stream(data("susy_first1000.csv.gz"))
    assert values_of(Stream(find_copy("susy", "cache").open())) == values_of(copy)


def test_the_batches_of_gas_sensor_are_joined_in_order(rillet, serve, shorten):
    def batch(number):
        return f"{number} " + " ".join(f"{n}:{n + number / 100}" for n in range(1, 129)) + " \r\n"

    archive = zipped({f"Dataset/batch{n}.dat": batch(n) for n in (10, 2, 1)})
    shorten("gas-sensor", sha256=hashlib.sha256(archive).hexdigest())
    done = rillet("streams", "fetch", "gas-sensor", "--data", "cache", "--url", serve(archive))
    assert done.status == 0
    rows = values_of(Stream(find_copy("gas-sensor", "cache").open()))
    assert [(x[0], x[-1], y) for x, y in rows] == [
        (1 + n / 100, 128 + n / 100, str(n)) for n in (1, 2, 10)
    ]


def test_local_copies_are_found_and_a_part_is_labelled(rillet, data, monkeypatch):
    needed = "higgs_first7000", "covertype", "electricity", "airlines_first5999"
    [data] = {data(f"{name}.csv.gz").parent for name in needed}
    listed = rillet("streams", "list", "--data", data, "--json").json["streams"]
    states = {each["name"]: each["state"] for each in listed}
    assert [states[name] for name in ("sea", "covertype", "higgs", "insects-abrupt")] == [
        *("generated", "ready", "partial", "not fetched")
    ]
    assert "gas-sensor" in rillet("streams", "list", "--data", data).out
    monkeypatch.setenv("RILLET_DATA", str(data))
    assert open_stream("higgs").name == "higgs (first 7,000 rows)"
    for name, categories in {"electricity": 1, "airlines": 4, "covertype": 44}.items():
        kinds = [feature.kind for feature in open_stream(name).schema.features]
        assert len(kinds) - kinds.count("numeric") == categories


def test_a_missing_or_wrong_copy_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("RILLET_DATA", str(tmp_path))
    with pytest.raises(StreamError, match="rillet streams fetch weather"):
        open_stream("weather")
    (tmp_path / "Weather.CSV").write_text("a,b\n1,x\n")
    with pytest.raises(StreamError, match=r"Weather\.CSV: .* where weather has 8"):
        open_stream("weather")


@pytest.mark.parametrize("file", ["rows.csv", "rows.arff", "ROWS.CSV.gz", "rows.arff.gz"])
@pytest.mark.parametrize("name", ["agr-abrupt", "hyperplane"])
def test_a_written_stream_reads_back_the_same(rillet, name, file):
    done = rillet("streams", "write", name, file, "--max-rows", 9000, "--stream-seed", 3)
    assert done.status == 0
    tables = [
        np.array([[*x.values(), y] for x, y in stream], dtype=float)
        for stream in (open_stream(file), open_stream(name, max_rows=9000, seed=3))
    ]
    np.testing.assert_array_equal(*tables)


def test_writing_refuses_an_unknown_name_or_format(rillet):
    assert "Did you mean agr-abrupt?" in rillet("streams", "write", "agr-abrubt", "a.csv").err
    assert "End it in .csv" in rillet("streams", "write", "sea", "a.xlsx").err


def test_a_dropped_download_is_tried_again_and_others_may_read_it(rillet, serve, shorten):
    shorten("weather", rows=2, features=1, sha256=None)
    serve.dropped = 1
    done = rillet("streams", "fetch", "weather", "--data", "d", "--url", serve(b"a,y\n1,u\n2,v\n"))
    Path("usual").touch()
    assert (done.status, serve.requests) == (0, 2)
    assert Path(done.out.strip()).stat().st_mode == Path("usual").stat().st_mode
