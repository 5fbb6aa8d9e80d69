"""Download from OpenSLR: a broken transfer resumes, and only a whole result gets its name."""

import gzip
import hashlib
import http.client
import logging
import os
import shutil
import tarfile
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from tqdm import tqdm

from eend.errors import InputError
from eend.formats.text import numbered_lines

logger = logging.getLogger(__name__)

_TIMEOUT_S = 60
_BLOCK_BYTES = 1 << 20
_MOST_GROWTH = 200  # unpacked over packed size; text reaches about 20, audio 2
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

# As OpenSLR publishes them. The archives of rooms and keys are checked by their own CRCs alone.
_MD5_SUMS = {
    "dev-clean.tar.gz": "42e2234ba48799c1f50f24a7926300a1",
    "dev-other.tar.gz": "c8d0bcc9cca99d4f8b62fcc847357931",
    "test-clean.tar.gz": "32fa31d27d2e1cad72775fee3f4849a9",
    "test-other.tar.gz": "fb5a50374b501bb3bac4815ee91d3135",
    "train-clean-100.tar.gz": "2a93770f6d5c6c964bc36631d331a522",
    "train-clean-360.tar.gz": "c0e676e450a7ff2f54aeade5171606fa",
    "train-other-500.tar.gz": "d1a0fd59409feb2c614ce4d30c387708",
    "dev-clean-2.tar.gz": "6d7ab67ac6a1d2c993d050e16d61080d",
    "train-clean-5.tar.gz": "5df7d4e78065366204ca6845bb08f490",
    "musan.tar.gz": "0c472d4fc0c5141eca47ad1ffeb2a7df",
}


def fetch(mirror: str, resource: str, members: Sequence[str], folder: Path) -> None:
    """Make each ``folder/member`` that is not there from the archive ``mirror/resource``.

    An archive that the user has put in ``folder`` is used, and kept.
    """
    members = [member for member in members if not (folder / member).exists()]
    if not members:
        return
    archive = folder / PurePosixPath(resource).name
    md5 = _expected_md5(archive)
    if archive.exists():
        _check_md5(archive, md5)
        _unpack(archive, members, folder)
        return
    partial = archive.with_name(f"{archive.name}.part")
    _download(f"{mirror.rstrip('/')}/{resource}", partial)
    try:
        _check_md5(partial, md5)
        _unpack(partial, members, folder)
    except InputError:
        partial.unlink()  # resuming would keep the damage
        raise
    partial.unlink()


def _expected_md5(archive: Path) -> str | None:
    """An md5sum.txt beside the archive comes first, for one that has been published anew."""
    listing = archive.with_name("md5sum.txt")
    for _, line in numbered_lines(listing) if listing.exists() else ():
        if PurePosixPath(line.split()[-1].lstrip("*")).name == archive.name:
            return line.split()[0].lower()
    return _MD5_SUMS.get(archive.name)


def _check_md5(archive: Path, expected: str | None) -> None:
    if expected is None:
        return
    digest = hashlib.md5(usedforsecurity=False)
    with archive.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    if digest.hexdigest() != expected:
        raise InputError(
            f"{archive}: damaged, or not the published archive (its md5 sum is "
            f"{digest.hexdigest()}, not {expected}); download it again, or to accept it give its "
            f"sum in {archive.with_name('md5sum.txt')}"
        )


def _download(url: str, partial: Path) -> None:
    if not url.startswith(("http://", "https://")):
        raise InputError(f"{url}: not a web address; start --url with https://")
    partial.parent.mkdir(parents=True, exist_ok=True)
    have = partial.stat().st_size if partial.exists() else 0
    logger.info("%s %s", "resuming" if have else "downloading", url)
    headers = {"Range": f"bytes={have}-"} if have else {}
    try:
        request = urllib.request.Request(url, headers=headers)
        with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
            _save(response, partial, have if response.status == 206 else 0)
    except urllib.error.HTTPError as error:
        if not (have and error.code == 416):  # 416: nothing is left to send
            raise InputError(f"{url}: {error}; name another mirror with --url") from error
    except (
        urllib.error.URLError,
        http.client.HTTPException,
        ConnectionError,
        TimeoutError,
    ) as error:
        raise InputError(
            f"{url}: the download failed ({getattr(error, 'reason', error)}); run again to "
            f"resume, or put the archive in {partial.parent} yourself"
        ) from error


def _save(response: http.client.HTTPResponse, partial: Path, start: int) -> None:
    total = start + response.length if response.length is not None else None
    with (
        partial.open("ab" if start else "wb") as file,
        tqdm(total=total, initial=start, unit="B", unit_scale=True, disable=None) as progress,
    ):
        while block := response.read1(_BLOCK_BYTES):
            progress.update(file.write(block))
    if response.length:
        raise ConnectionError(f"it broke off {response.length} bytes before the end")


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each regular file. Links and devices are passed over."""
    if ".zip" in archive.suffixes:
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for info in tar:
            if info.isfile() and (content := tar.extractfile(info)):
                yield info.name, info.size, content
        while stream.read(_BLOCK_BYTES):  # gzip checks its sum only at the very end
            pass


def _extract(archive: Path, members: Sequence[str], scratch: Path) -> None:
    allowance = _MOST_GROWTH * archive.stat().st_size + _BLOCK_BYTES
    for name, size, content in _files(archive):
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{archive}: {name!r} points outside the archive; use another mirror")
        if (allowance := allowance - size) < 0:
            raise InputError(f"{archive}: unpacks to far more than a corpus; use another mirror")
        if any(map(path.is_relative_to, members)):
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            with (scratch / path).open("wb") as file:
                shutil.copyfileobj(content, file)


def _unpack(archive: Path, members: Sequence[str], folder: Path) -> None:
    scratch = folder / f".{archive.name}.unpacking"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        _extract(archive, members, scratch)
        for member in members:
            if not (scratch / member).exists():
                raise InputError(f"{archive}: does not hold {member}; use another mirror")
            (folder / member).parent.mkdir(parents=True, exist_ok=True)
            os.replace(scratch / member, folder / member)
    except _DAMAGE as error:
        raise InputError(f"{archive}: damaged ({error}); download it again") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
