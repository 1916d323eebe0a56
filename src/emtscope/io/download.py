"""Downloads, one at a time and with patience. The cache only ever gives files that passed their check."""

import atexit
import gzip
import os
import shutil
import ssl
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from emtscope._version import __version__
from emtscope.core import limits
from emtscope.core.errors import DownloadError, InputError, NotOnServerError, RefusedError, TruncatedError, WebPageError
from emtscope.core.origin import checksum
from emtscope.core.progress import waiting
from emtscope.tables.source import open_bytes

_Content = TypeVar("_Content")
_Check = Callable[[Path], object]
_GITHUB = "https://raw.githubusercontent.com/"
_PAUSES = (0.5, 1.5, 4.0)
_LONGEST_PAUSE = 60
_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 10, 60
# NCBI answers 403 and 404 now and then for files that it serves a moment later.
_WORTH_RETRYING = (403, 404, 408, 429, 500, 502, 503, 504)
_BY_STATUS = {403: RefusedError, 404: NotOnServerError, 410: NotOnServerError}
_stand_ins: dict[Path, Path] = {}
"""For a cache that cannot be written to, a folder that lasts as long as this process."""


def cache_folder() -> Path:
    """Give ``EMTSCOPE_CACHE``, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("EMTSCOPE_CACHE") or user_cache_path("emtscope"))


def cached(name: str) -> Path | None:
    """Give the latest download of this name, which may have been damaged since."""
    folder = cache_folder()
    for place in (_stand_ins.get(folder, folder), folder):
        with suppress(OSError):
            if (place / name).is_file():
                return place / name
    return None


def fetch(url: str, name: str, check: _Check, *, by_hand: str) -> Path:
    """Give the cached file ``name``, downloading it first if need be. ``check`` raises an error for a bad file."""
    if (path := cached(name)) is not None:
        with suppress(InputError, DownloadError):
            _recheck(path, check)
            return path
    return download(url, name, lambda path: _kept(path, check), by_hand=by_hand)


def fetch_from_github(path: str, sha256: str, *, by_hand: str) -> Path:
    """Give the cached copy of ``owner/repository/commit/file``, which must have this checksum."""
    url, name = _GITHUB + path, path.rpartition("/")[2]

    def check(file: Path) -> None:
        if checksum(file) != sha256:
            raise DownloadError(
                _failure(name, "the download is not the published file (its checksum differs)", url, by_hand)
            )

    return fetch(url, name, check, by_hand=by_hand)


def download(url: str, name: str, read: Callable[[Path], _Content], *, by_hand: str) -> _Content:
    """Download to a passing file and ``read`` it, trying again after a busy server, a broken line or a web page."""
    import requests

    # A mirror serves NCBI's and GENCODE's paths from another host.
    mirror = "" if url.startswith(_GITHUB) else os.environ.get("EMTSCOPE_MIRROR", "").rstrip("/")
    source = mirror + urlsplit(url)._replace(scheme="", netloc="").geturl() if mirror else url
    for pause in (*_PAUSES, None):
        kind, asked, may_pass = DownloadError, 0.0, True
        try:
            with _scratch() as scratch:
                _save(source, path := Path(scratch, name))
                return read(path)
        except requests.HTTPError as error:
            status, asked = error.response.status_code, _asked_pause(error.response)
            kind, may_pass = _BY_STATUS.get(status, DownloadError), status in _WORTH_RETRYING
            cause = f"the server answered {status} {error.response.reason}"
        except requests.RequestException as error:
            cause, may_pass = _connection_fault(error)
        except WebPageError:
            cause = "the server sent a CAPTCHA or another web page"
        except TruncatedError:
            cause = "what the server sent is cut off or damaged"
        except InputError as error:
            raise InputError(f"{url} arrived whole, but emtscope cannot use it. {error}") from None
        except OSError as error:
            cause = f"it cannot be saved ({error.strerror}); EMTSCOPE_CACHE names another folder"
            cause, may_pass = cause if error.errno else str(error), False
        if pause is None or not may_pass:
            break
        waiting(f"Trying {name} again: {cause}", 0, None)
        time.sleep(max(pause, asked))
    raise kind(_failure(name, cause + " (EMTSCOPE_MIRROR names that server)" * bool(mirror), url, by_hand))


def _failure(name: str, cause: str, url: str, by_hand: str) -> str:
    return f"Cannot download {name}: {cause}. Download {url} by hand, and {by_hand}."


def _asked_pause(response: Any) -> float:
    """Read ``Retry-After``, in seconds or as a date."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    with suppress(InvalidHeader, ValueError, OverflowError):
        return min(Retry().get_retry_after(response.raw) or 0, _LONGEST_PAUSE)
    return 0


def _connection_fault(error: Exception) -> tuple[str, bool]:
    """Give the cause, and whether it may pass."""
    from requests import exceptions

    inner: BaseException | None = error
    while inner is not None and not isinstance(inner, ssl.SSLCertVerificationError):
        inner = inner.__cause__ or inner.__context__
    if inner is not None:
        return (
            f"the server's certificate is not trusted ({inner.verify_message.rstrip('.')}). If your institution "
            "inspects web traffic, name its certificate file in REQUESTS_CA_BUNDLE"
        ), False
    if isinstance(error, ValueError):
        return "the address of the server or the proxy is not a web address such as https://host.example", False
    if isinstance(error, exceptions.SSLError):
        return "no secure connection to the server could be agreed", True
    through = " through the proxy" * isinstance(error, exceptions.ProxyError)
    return f"there is no network connection to the server{through}, or it broke off", True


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


def _scratch() -> tempfile.TemporaryDirectory:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=".partial-", dir=folder)
    except OSError:
        waiting(f"Downloads are not kept, as {folder} cannot be written to. EMTSCOPE_CACHE names another", 0, None)
    if folder not in _stand_ins:
        _stand_ins[folder] = Path(tempfile.mkdtemp(prefix="emtscope-"))
        atexit.register(shutil.rmtree, _stand_ins[folder], ignore_errors=True)
    return tempfile.TemporaryDirectory(dir=_stand_ins[folder])


def _kept(path: Path, check: _Check) -> Path:
    check(path)
    return path.replace(path.parents[1] / path.name)


def _recheck(path: Path, check: _Check) -> None:
    """An archive has its own checksum, which is far quicker to test than the table in it."""
    with open_bytes(path) as stream:
        if not isinstance(stream, gzip.GzipFile):
            check(path)
            return
        while stream.read(2**24):
            pass
