import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from eend.corpora import openslr
from eend.formats.rttm import read_rttm
from eend.formats.tables import read_table
from tests.conftest import ROOT
from tests.corpora.miniatures import pack, write, write_librispeech
from tests.recipes.running import run

SMALL = "/31/dev-clean-2.tar.gz"


def md5(content):
    return hashlib.md5(content).hexdigest()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        if self.path not in server.files:
            return self.send_error(404)
        content = server.files[self.path]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.resumes
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start : server.breaks_at])

    def log_message(self, *args):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_librispeech(tmp_path / "origin", "dev-clean-2", [19])
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files = {SMALL: pack(tmp_path / "origin", "LibriSpeech")}
        monkeypatch.setattr(openslr, "_MD5_SUMS", {SMALL[4:]: md5(server.files[SMALL])})
        server.ranges, server.breaks_at, server.resumes = [], None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(eend, mirror, tmp_path):
    def run(parts="dev-clean-2"):
        options = "--download", "--url", mirror.url, "--parts", parts
        status, _, err = eend("prepare", "librispeech", *options, tmp_path / "dl", tmp_path / "out")
        return status, err

    return run


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_it_downloads_once_and_keeps_only_the_corpus(download, mirror, tmp_path):
    assert download()[0] == download()[0] == 0
    assert mirror.ranges == [None] and names_in(tmp_path / "dl") == ["LibriSpeech"]
    assert list(read_table(tmp_path / "out/wav.scp")) == ["19-227-0000", "19-227-0001"]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_transfer_goes_on(download, mirror, tmp_path, resumes):
    mirror.breaks_at, mirror.resumes = 1000, resumes
    status, err = download()
    assert status == 1 and "run again to resume" in err
    assert names_in(tmp_path / "dl") == ["dev-clean-2.tar.gz.part"]
    mirror.breaks_at = None
    assert download()[0] == 0 and mirror.ranges == [None, "bytes=1000-"]


@pytest.mark.parametrize(("name", "kept"), [("tar.gz", True), ("tar.gz.part", False)])
def test_an_archive_already_there_is_used(download, mirror, tmp_path, name, kept):
    archive = tmp_path / f"dl/dev-clean-2.{name}"
    archive.parent.mkdir()
    archive.write_bytes(mirror.files[SMALL])
    assert download()[0] == 0 and archive.exists() == kept and len(mirror.ranges) == (not kept)


def test_a_whole_archive_with_another_sum_is_refused_until_that_is_listed(download, tmp_path):
    write_librispeech(tmp_path / "other", "dev-clean-2", [26])
    archive = tmp_path / "dl/dev-clean-2.tar.gz"
    archive.parent.mkdir()
    archive.write_bytes(content := pack(tmp_path / "other", "LibriSpeech"))
    status, err = download()
    assert status == 1 and f"its md5 sum is {md5(content)}" in err
    assert names_in(tmp_path / "dl") == [archive.name]
    (tmp_path / "dl/md5sum.txt").write_text(
        f"{md5(b'')}  other.tgz\n{md5(content)} *{archive.name}"
    )
    assert download()[0] == 0


@pytest.mark.parametrize(
    ("where", "has_sum"), [(20_000, True), (0, False), (20_000, False), (-6, False)]
)
def test_damage_leaves_nothing_behind(download, mirror, tmp_path, where, has_sum):
    if not has_sum:
        openslr._MD5_SUMS.clear()
    content = bytearray(mirror.files[SMALL])
    content[where] ^= 0xFF
    mirror.files[SMALL] = bytes(content)
    status, err = download()
    assert status == 1 and "damaged" in err and ("md5" in err) == has_sum
    assert names_in(tmp_path / "dl") == []


def archive_of(name, content=b"", **fields):
    packed, info = io.BytesIO(), tarfile.TarInfo(name)
    for field, value in {"size": len(content), **fields}.items():
        setattr(info, field, value)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("../../../escaped", {}, "points outside"),
        ("link", {"type": tarfile.SYMTYPE, "linkname": "../.."}, "does not hold"),
        ("zeros", {"content": bytes(8 << 20)}, "far more"),
    ],
)
def test_a_strange_archive_writes_nothing(download, mirror, tmp_path, name, options, message):
    mirror.files[SMALL] = archive_of(f"LibriSpeech/dev-clean-2/{name}", **options)
    openslr._MD5_SUMS.clear()
    status, err = download()
    assert status == 1 and message in err and names_in(tmp_path / "dl") == []


def test_mistakes_are_named(download):
    assert "404" in download("dev-other")[1]
    assert "train-clean-100" in download("train-100")[1] + download("")[1]


def test_the_other_open_resources(eend, mirror, corpora, tmp_path):
    origin, folder = corpora / "downloads", tmp_path / "dl"
    mirror.files = {
        "/17/musan.tar.gz": pack(origin, "musan"),
        "/26/sim_rir_8k.zip": pack(origin, "simulated_rirs_8k", ".zip"),
        "/10/sre2000-key.tar.gz": pack(origin, "sre2000-key"),
        "/15/speaker_list.tgz": pack(origin, "speaker_list"),
    }
    sources = {"musan": folder, "rirs": folder}
    sources |= {"callhome": corpora / "ldc/LDC2001S97", "sre2004": corpora / "ldc/LDC2006S44"}
    for corpus, source in sources.items():
        options = "--download", "--url", mirror.url, "--key", folder
        assert eend("prepare", corpus, *options, source, tmp_path / corpus)[0] == 0
    assert names_in(folder) == ["musan", "simulated_rirs_8k", "speaker_list", "sre2000-key"]
    assert names_in(folder / "musan") == ["noise"]
    options = "--download", "--url", mirror.url
    assert eend("prepare", "musan-music", *options, tmp_path / "both", tmp_path / "music")[0] == 0
    assert names_in(tmp_path / "both/musan") == ["music", "noise"]


def test_the_simu_recipe_runs_on_what_it_downloads(mirror, tmp_path):
    parts = {"train-clean-100": (26, 27, 32), "dev-clean": (84, 174), "test-clean": (61, 121)}
    for part, readers in parts.items():
        write_librispeech(tmp_path / part, part, readers)
        mirror.files[f"/12/{part}.tar.gz"] = pack(tmp_path / part, "LibriSpeech")
    sums = (f"{md5(content)}  {path}\n" for path, content in mirror.files.items())
    write(tmp_path / "dl/md5sum.txt", "".join(sums))
    fetch = "--librispeech=dl", "--download=true", f"--url={mirror.url}"
    few = "--train-set=S1", "--num-train=2", "--num-valid=1", "--num-adapt=1", "--num-test=1"
    run(ROOT / "egs/simu/run.sh", *fetch, *few, "--dir=.", "--stop-stage=1", cwd=tmp_path)
    tested = read_rttm(tmp_path / "data/librispeech/test_conversations/rttm")
    speakers = {turn.speaker for turns in tested.values() for turn in turns}
    assert speakers == set(read_table(tmp_path / "data/librispeech/test_speech/spk2utt"))
    assert len(mirror.ranges) == 3
