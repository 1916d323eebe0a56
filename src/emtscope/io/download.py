"""Downloads, one at a time and with patience. The cache only ever holds files that passed their check."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from emtscope._version import __version__
from emtscope.errors import DownloadError, InputError, NotOnServerError
from emtscope.io import limits
from emtscope.io.results import checksum
from emtscope.progress import waiting

_Content = TypeVar("_Content")
_GITHUB = "https://raw.githubusercontent.com/"
_PAUSES = (0.5, 1.5, 4.0)
_LONGEST_PAUSE = 60
_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 10, 60
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


def cache_folder() -> Path:
    """Give ``EMTSCOPE_CACHE``, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("EMTSCOPE_CACHE") or user_cache_path("emtscope"))


def fetch(url: str, name: str, check: Callable[[Path], object], *, by_hand: str) -> Path:
    """Give the cached file ``name``, downloading it first if need be. ``check`` raises InputError for a bad file."""
    cached = cache_folder() / name
    return cached if cached.is_file() else download(url, name, lambda path: _kept(path, check), by_hand=by_hand)


def fetch_from_github(path: str, sha256: str, *, by_hand: str) -> Path:
    """Give the cached copy of ``owner/repository/commit/file``, which must have this checksum."""

    def check(file: Path) -> None:
        if checksum(file) != sha256:
            raise InputError("what the server sent is not the published file (its checksum differs)")

    name = path.rpartition("/")[2]
    if (cached := cache_folder() / name).is_file() and checksum(cached) == sha256:
        return cached
    return download(_GITHUB + path, name, lambda file: _kept(file, check), by_hand=by_hand)


def _kept(path: Path, check: Callable[[Path], object]) -> Path:
    check(path)
    return path.replace(cache_folder() / path.name)


def download(url: str, name: str, read: Callable[[Path], _Content], *, by_hand: str) -> _Content:
    """Download to a passing file and ``read`` it, trying again after a busy server, a broken line or bad content."""
    import requests

    # A mirror serves the same paths from another host.
    address, mirror = urlsplit(url), os.environ.get("EMTSCOPE_MIRROR", "").rstrip("/")
    source = mirror + address._replace(scheme="", netloc="").geturl() if mirror else url
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=cache_folder()) as scratch:
            path = Path(scratch, name)
            for pause in (*_PAUSES, 0):
                try:
                    _save(source, path)
                    return read(path)
                except requests.HTTPError as error:
                    status, asked = error.response.status_code, error.response.headers.get("Retry-After", "")
                    if status in (404, 410):
                        raise NotOnServerError(f"{url} does not exist.") from None
                    cause = f"the server answered {status} {error.response.reason}"
                    if status not in _WORTH_RETRYING:
                        break
                    if pause and asked.isdecimal():
                        pause = min(int(asked), _LONGEST_PAUSE)
                except requests.RequestException:
                    cause = "there is no network connection to the server, or it broke off"
                except InputError as error:
                    cause = (
                        "the server sent a CAPTCHA or another web page"
                        if "HTML page" in str(error)
                        else str(error).replace(str(path), "what it sent").partition(". ")[0]
                    )
                time.sleep(pause)
    except OSError as error:
        cause = f"{cache_folder()} cannot be written to ({error.strerror}); EMTSCOPE_CACHE names another folder"
    raise DownloadError(f"Cannot download {name}: {cause}. Download {url} by hand, and {by_hand}.")


def _save(url: str, path: Path) -> None:
    import requests

    headers, timeout = {"User-Agent": f"emtscope/{__version__}"}, (_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE)
    with requests.get(url, headers=headers, timeout=timeout, stream=True) as response, path.open("wb") as file:
        response.raise_for_status()
        stated = response.headers.get("Content-Length", "")
        total = int(stated) if stated.isdecimal() else None
        for piece in response.iter_content(2**18):
            file.write(piece)
            if max(file.tell(), total or 0) > limits.FILE_BYTES:
                raise DownloadError(f"{path.name} is past the limit of {limits.FILE_BYTES:,} bytes.")
            waiting(f"Downloading {path.name}", file.tell(), total)
