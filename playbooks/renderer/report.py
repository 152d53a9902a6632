"""Answers kud's request. The Go package render has the form of both."""

from __future__ import annotations

import gc
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from renderer.blame import MOST_SUSPECTS, Investigator
from renderer.checkout import Checkout
from renderer.cluster import Inventory, Trial
from renderer.compiled import Cache
from renderer.engine import Engine
from renderer.files import File
from renderer.flow import Flow
from renderer.placeholders import FACT, UNKNOWN
from renderer.reasons import explain
from renderer.traced import Traced
from renderer.tracer import Tracer
from renderer.variables import Settled


def answer(request: Mapping[str, Any], loader: Any, manager: Any) -> dict[str, Any]:
    gc.disable()  # it would spend a fifth of the time on compiled templates, which all stay
    root = Path(request["dir"])
    loader.set_basedir(str(root / "playbooks"))
    if Engine.UNABLE:
        return {"unable": Engine.UNABLE}
    codes = Cache(request["cache"])
    tracer = Tracer(loader, set(request["written"] or []), codes)
    try:
        if "ansible.utils" in (root / "galaxy.yml").read_text():
            tracer.engine.evaluate_file("{{ '192.0.2.1' | ansible.utils.ipaddr }}")
    except Exception:  # noqa: BLE001 - a missing collection, or a missing library
        return {"unable": "this Ansible lacks what kubespray's requirements.txt names"}
    inventory = Inventory(request, manager, tracer)
    changed = request.get("changed")
    flow = Flow(changed) if changed else None
    tracer.keeps_names = flow is not None
    investigator = Investigator(
        Checkout(root, loader), inventory, tracer, request["playbook"], flow
    )
    faults, trial = investigator.faults()
    tasks = investigator.walk(trial).tasks
    texts = investigator.checkout.texts(
        k for k in tracer.results if isinstance(k, Path)
    )
    codes.save(lambda source: source in texts or tracer.condition_in(source) in texts)
    doubted = {(file["host"], file["name"]) for file in request.get("doubted") or []}
    # A flow is of the walk with all of the user's variables.
    traced = Traced(investigator, flow) if flow and not faults else None
    return {
        "trace": traced.report() if traced else None,
        "facts": computed_facts(investigator) if inventory.given else None,
        "decrypted": sorted(tracer.decrypted),
        "faults": [explain(fault, investigator) for fault in faults],
        "unexplained": sorted(
            {investigator.checkout.place(f.task) for f in tasks.failures}
        ),
        "files": [
            describe(key[1], file)
            | ({"task": traced.number(file.task)} if traced else {})
            | (
                {"without": variants(investigator, trial, key)}
                if key in doubted
                else {}
            )
            for key, file in tasks.files.by_name.items()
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
        "namespace": file.namespace,
        "exact": file.exact,
    }


def computed_facts(investigator: Investigator) -> dict[str, dict[str, Any]]:
    """Return the addresses that kubespray works out for each host, and reads of the others."""
    cluster = investigator.walk(Trial()).cluster
    return {
        host: {
            name: fact.value
            for name, fact in cluster.host(host).facts.items()
            if name.startswith("main_") and isinstance(fact, Settled)
        }
        for host in cluster.inventory.alike
    }


def variants(
    investigator: Investigator, trial: Trial, key: tuple[str, str]
) -> list[dict[str, str]]:
    """Return a file as it would be without each of the user's variables in it."""
    file, found = investigator.walk(trial).tasks.files.by_name[key], []
    for name in investigator.suspects(file.host, file.sources)[:MOST_SUSPECTS]:
        other = investigator.walk(
            Trial(trial.without | {name})
        ).tasks.files.by_name.get(key)
        if not other or other.content != file.content:
            found.append({"variable": name, "content": other.content if other else ""})
    # That the file is gone says least.
    return sorted(found, key=lambda variant: not variant["content"])
