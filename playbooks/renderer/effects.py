"""Tells what a task does, from how it is written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from renderer.checkout import action_of

# The Go package render has the same names.
NONE, FILE, API, HOST, INSTALL = "", "file", "api", "host", "install"

ONLY_LOOK = {
    *("", "import_tasks", "include_tasks", "import_role", "include_role", "meta"),
    *("set_fact", "include_vars", "group_by", "assert", "fail", "debug", "pause"),
    *("stat", "slurp", "find", "getent", "uri", "wait_for"),
    *("setup", "package_facts", "service_facts"),
}
INSTALLS = {
    *("get_url", "unarchive", "synchronize", "reboot", "script"),
    *("package", "apt", "dnf", "yum", "zypper", "pip"),
}
COMMANDS = {"command", "shell", "raw"}
CALLS_THE_API = re.compile(r"\b(kubectl|helm|calicoctl|cilium)\w*\b(?! completion)")


def effect_of(task: Mapping[str, Any]) -> str:
    action, arguments = action_of(task)
    given = arguments if isinstance(arguments, Mapping) else {}
    if action in ONLY_LOOK or is_probe(task):
        return NONE
    if action == "template" or (action == "copy" and "content" in given):
        return FILE
    if action in INSTALLS or given.get("remote_src"):
        return INSTALL
    if action.startswith(("service", "systemd")) and given.get("state") == "restarted":
        return INSTALL
    calls = action in COMMANDS and CALLS_THE_API.search(str(arguments))
    return API if calls or action in ("kube", "helm") else HOST


def is_probe(task: Mapping[str, Any]) -> bool:
    is_command = action_of(task)[0] in COMMANDS
    return is_command and "register" in task and task.get("changed_when") is False
