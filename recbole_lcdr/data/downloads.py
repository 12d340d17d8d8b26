"""Fetching a publisher's archive."""

import hashlib
import logging
import time
from http import HTTPStatus
from pathlib import Path

import requests

from recbole_lcdr.errors import DataError
from recbole_lcdr.files import replacing
from recbole_lcdr.progress import progress_bar

# Some publishers turn away the default agent of `requests`.
USER_AGENT = "recbole-lcdr (research data set download)"
SECONDS_BEFORE_RETRIES = (1, 3, 9)
_LARGEST_DOWNLOAD = 2 * 2**30
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
logger = logging.getLogger(__name__)


class DownloadError(DataError):
    """A download failed. ``may_pass`` tells whether trying again could help."""

    def __init__(self, cause: str, may_pass: bool) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def download(url: str, checksum: str, path: Path, show_progress: bool) -> None:
    """Save ``url`` as ``path`` if its content has the ``checksum``, written as ``sha256:HEX``.

    Raises:
        DownloadError: With the cause alone. Nothing is left at ``path``.
    """
    logger.info("Downloading %s", url)
    for seconds in SECONDS_BEFORE_RETRIES:
        try:
            return _attempt(url, checksum, path, show_progress)
        except DownloadError as error:
            if not error.may_pass:
                raise
            logger.warning("Trying again in %s s: %s.", seconds, error)
            time.sleep(seconds)
    _attempt(url, checksum, path, show_progress)


def _attempt(url: str, checksum: str, path: Path, show_progress: bool) -> None:
    # The failures of `requests` are OSErrors. They are named here, or they would be taken for the disk's.
    with replacing(path) as scratch:
        try:
            with requests.get(url, headers={"User-Agent": USER_AGENT}, stream=True, timeout=(5, 60)) as response:
                _save(response, checksum, scratch, show_progress)
        except requests.RequestException as error:
            raise _explained(error, url) from None


def _save(response: requests.Response, checksum: str, scratch: Path, show_progress: bool) -> None:
    if (status := response.status_code) != HTTPStatus.OK:
        raise DownloadError(f"the answer was HTTP {status} {response.reason}".strip(), status in _PASSING_STATUSES)
    if "text/html" in response.headers.get("Content-Type", ""):
        raise DownloadError("the answer was a web page, not the archive; a proxy or a sign-in may be in the way", False)
    digest, length = hashlib.sha256(), response.headers.get("Content-Length", "")
    with (
        scratch.open("wb") as file,
        progress_bar("Download", int(length) if length.isdigit() else 0, "B", show_progress) as bar,
    ):
        for chunk in response.iter_content(2**16):
            digest.update(chunk)
            bar.update(file.write(chunk))
            if file.tell() > _LARGEST_DOWNLOAD:
                raise DownloadError(f"the answer is larger than the limit of {_LARGEST_DOWNLOAD // 2**30} GiB", False)
    if length.isdigit() and response.raw.tell() < int(length):  # urllib3 checks this only from version 2 on.
        raise requests.exceptions.ChunkedEncodingError
    if f"sha256:{digest.hexdigest()}" != checksum:
        raise DownloadError("the file has the wrong checksum and was deleted", False)


def _explained(error: requests.RequestException, url: str) -> DownloadError:
    faults = requests.exceptions
    has_proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)) is not None
    if isinstance(error, faults.ProxyError) or (has_proxy and isinstance(error, ValueError)):
        # The proxy's address is not shown, since it may hold a password.
        return DownloadError("the proxy cannot be used; check HTTPS_PROXY and HTTP_PROXY", False)
    if isinstance(error, faults.SSLError):
        return DownloadError("the secure connection failed; if a proxy signs it, set REQUESTS_CA_BUNDLE", False)
    if isinstance(error, faults.ChunkedEncodingError):
        return DownloadError("the connection broke before the file was complete", True)
    if isinstance(error, faults.Timeout):
        return DownloadError("the server did not answer in time", True)
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    return DownloadError(str(getattr(cause, "strerror", None) or cause), isinstance(error, faults.ConnectionError))
