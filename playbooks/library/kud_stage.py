"""Puts kubespray's downloads in place on a node, several at a time.

It runs on the node's Python, which may be 3.7. It never fails: its task hides
its output, because a URL or a proxy may hold a password.
"""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any
from urllib.error import HTTPError

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.urls import open_url

AT_ONCE = 4
CHUNK = 1 << 20
# open_url installs a global opener, with the credentials of its URL.
OPENING = threading.Lock()
# One fault settles the outcome, so the files that still wait are not tried.
FAILED = threading.Event()


class WrongSource(Exception):
    """A fault that kubespray's own download would meet too."""


def matches(path: str, checksum: str) -> bool:
    algorithm, expected = checksum.split(":", 1)
    wanted, digest = bytes.fromhex(expected), hashlib.new(algorithm)
    if os.path.islink(path) or not os.path.exists(path):
        return False
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(CHUNK), b""):
            digest.update(chunk)
    return digest.digest() == wanted


def save(response: Any, file: IO[bytes]) -> None:
    # As for get_url, the checksum is that of the decoded body. gzip knows its own end.
    if response.headers.get("Content-Encoding", "").lower() == "gzip":
        shutil.copyfileobj(gzip.GzipFile(fileobj=response, mode="rb"), file, CHUNK)
        return
    shutil.copyfileobj(response, file, CHUNK)
    # A connection that breaks looks like the end of the file.
    if file.tell() < int(response.headers.get("Content-Length", 0)):
        raise OSError("the connection broke")


def download(item: dict[str, Any], validate_certs: bool) -> None:
    try:
        with OPENING:
            response = open_url(
                item["url"],
                validate_certs=validate_certs,
                url_username=item.get("username"),
                url_password=item.get("password"),
                force_basic_auth=bool(item.get("force_basic_auth")),
                timeout=int(item.get("timeout", 10)),
                decompress=False,
            )
    except HTTPError as error:
        if error.code == 404:
            raise WrongSource(str(error)) from error
        raise
    with tempfile.TemporaryDirectory(dir=os.path.dirname(item["dest"])) as folder:
        path = os.path.join(folder, "download")
        with response, open(path, "wb") as file:
            save(response, file)
        if not matches(path, item["checksum"]):
            raise WrongSource(f"the checksum did not match {item['checksum']}")
        os.replace(path, item["dest"])


def download_with_retries(item: dict[str, Any], params: dict[str, Any]) -> None:
    """Tries again after any fault, as kubespray does."""
    for _ in range(params["retries"]):
        with contextlib.suppress(Exception):
            return download(item, params["validate_certs"])
        time.sleep(params["delay"])
    return download(item, params["validate_certs"])


def stage(item: dict[str, Any], params: dict[str, Any]) -> dict[str, Any] | None:
    if FAILED.is_set():
        return None
    path, folder = item["dest"], os.path.dirname(item["dest"])
    try:
        os.makedirs(folder, exist_ok=True)
        shutil.chown(folder, item["owner"])
        os.chmod(folder, 0o755)
        if not matches(path, item["checksum"]):
            download_with_retries(item, params)
        shutil.chown(path, item["owner"])
        os.chmod(path, int(str(item["mode"]), 8))
        if item["unarchive"]:
            options = item.get("unarchive_extra_opts", [])
            tar = ["tar", "--no-same-owner", "-C", folder, "-xf", path, *options]
            subprocess.run(tar, check=True, capture_output=True)
    # Whatever else goes wrong, kubespray can still download for itself.
    except Exception as error:  # noqa: BLE001
        FAILED.set()
        message = f"{item['url']}: {error}"
        return {"message": message, "certain": isinstance(error, WrongSource)}
    return None


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "files": {"type": "list", "elements": "dict", "required": True},
            "proxies": {"type": "dict", "required": True},
            "validate_certs": {"type": "bool", "required": True},
            "retries": {"type": "int", "required": True},
            "delay": {"type": "float", "required": True},
        }
    )
    params = module.params
    os.umask(0o022)
    os.environ.update({k: str(v) for k, v in params["proxies"].items()})
    with ThreadPoolExecutor(AT_ONCE) as pool:
        faults = list(pool.map(lambda item: stage(item, params), params["files"]))
    module.exit_json(changed=True, faults=[fault for fault in faults if fault])


if __name__ == "__main__":
    main()
