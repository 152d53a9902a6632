"""Answers kud's request. The Go package render has the form of both."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants

from renderer.blame import MOST_SUSPECTS, Investigator
from renderer.checkout import Checkout
from renderer.cluster import Inventory, Trial
from renderer.placeholders import FACT, UNKNOWN
from renderer.reasons import explain
from renderer.tasks import File
from renderer.templar import Tracer


def answer(request: Mapping[str, Any], loader: Any, manager: Any) -> dict[str, Any]:
    gc.disable()  # it would spend a fifth of the time on compiled templates, which all stay
    root = Path(request["dir"])
    loader.set_basedir(str(root / "playbooks"))
    if constants.DEFAULT_JINJA2_NATIVE:
        return {"unable": "ANSIBLE_JINJA2_NATIVE is set"}
    tracer = Tracer(loader, set(request["written"] or []))
    try:
        if "ansible.utils" in (root / "galaxy.yml").read_text():
            tracer.do_template("{{ '192.0.2.1' | ansible.utils.ipaddr }}")
    except Exception:  # noqa: BLE001 - a missing collection, or a missing library
        return {"unable": "this Ansible lacks what kubespray's requirements.txt names"}
    inventory = Inventory(request, manager, tracer)
    investigator = Investigator(Checkout(root, loader), inventory, tracer, request["playbook"])
    faults, trial = investigator.faults()
    files = investigator.walk(trial).tasks.files
    import os  # DEBUG
    for f in investigator.walk(trial).tasks.failures if os.environ.get("DBG") else []: print("FAIL", f.host, f.task.ansible_pos[0][-50:], f.task.get("name"), repr(f.error)[:200], f.sources)  # DEBUG
    doubted = {(file["host"], file["name"]) for file in request.get("doubted") or []}
    return {
        "faults": [explain(fault, investigator) for fault in faults],
        "files": [
            describe(key[1], file) | ({"without": list(variants(investigator, trial, key))} if key in doubted else {})
            for key, file in files.items()
        ],
        **investigator.values.report(set(request["personal"])),
    }


def describe(name: str, file: File) -> dict[str, Any]:
    return {
        "host": file.host,
        "name": name,
        "path": file.path,
        "content": file.content,
        "provisional": bool(file.sources & {FACT, UNKNOWN}),
    }


def variants(investigator: Investigator, trial: Trial, key: tuple[str, str]) -> Iterator[dict[str, Any]]:
    """Give a file as it would be without each of the user's variables in it."""
    file = investigator.walk(trial).tasks.files[key]
    for name in investigator.suspects(file.host, file.sources)[:MOST_SUSPECTS]:
        other = investigator.walk(Trial(trial.without | {name})).tasks.files.get(key)
        if other and other.content != file.content:
            yield {"variable": name, "content": other.content}
