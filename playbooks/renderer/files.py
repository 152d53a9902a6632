"""Keeps the files that tasks write, and what later tasks do with them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from renderer.checkout import action_of
from renderer.flow import Flow
from renderer.placeholders import MARKS, UNKNOWN
from renderer.tracer import TEXT_AS_LIST, Tracer
from renderer.variables import Scope, Sources, leaves

Task = Mapping[str, Any]
APPLY = re.compile(r"kubectl.* apply ")
# The modules that edit a file, and the arguments that name it.
EDITS = {
    "lineinfile",
    "blockinfile",
    "replace",
    "ini_file",
    "sysctl",
    "copy",
    "template",
}
EDITED = ("dest", "path", "sysctl_file")


@dataclass(frozen=True)
class File:
    host: str
    # path is empty for what is given to kubectl.
    path: str
    task: Task
    content: str
    sources: Sources
    # namespace is set for objects that kubespray applies, and is for those that name none.
    namespace: str
    # exact is set when no stand-in for a task's result has gone into the content.
    exact: bool


class Files:
    def __init__(self, tracer: Tracer, flow: Flow | None) -> None:
        self.tracer, self.flow = tracer, flow
        # by_name is by host and name. A later task's file replaces an earlier one's.
        self.by_name: dict[tuple[str, str], File] = {}

    def note_edit(self, task: Task, given: Any) -> None:
        action = action_of(task)[0]
        removes = action == "file" and given.get("state") == "absent"
        if self.flow and (action in EDITS or removes):
            self.flow.node(task).paths.update(given[k] for k in EDITED if k in given)

    def note_use(self, task: Task, given: Any, scope: Scope) -> None:
        """Note the files of earlier tasks that kubectl or Helm is given."""
        host, words = scope.host.name, " ".join(map(str, leaves(given)))
        is_module = action_of(task)[0] == "kube"
        applies = given.get("state") != "absent" if is_module else APPLY.search(words)
        for word in set(re.findall(r"/[^\s,'\"=]+", words)):
            if file := self.by_name.get((host, word)):
                if self.flow:
                    self.flow.read[host].add(word)
                if applies:
                    own = given.get("namespace") if is_module else None
                    namespace = own or namespace_in(words)
                    self.by_name[host, word] = replace(file, namespace=namespace)

    def write(
        self, task: Task, action: str, given: Mapping[str, Any], scope: Scope
    ) -> File | None:
        namespace = ""
        if action == "template":
            path, content = given["dest"], self.tracer.render(given["src"])
        elif action == "copy" and isinstance(given.get("content"), str):
            path, content = given["dest"], given["content"]
        elif isinstance(given.get("stdin"), str) and "apply" in given.get("cmd", ""):
            path, content = "", given["stdin"]
            # The input of calicoctl is of no kind that the API server has.
            namespace = namespace_in(given["cmd"]) if APPLY.search(given["cmd"]) else ""
        else:
            return None
        host = self.tracer.template(task.get("delegate_to", scope.host.name))
        if "delegate_to" in task and host == "localhost":
            return None  # a file for the user, on the machine that runs kud
        sources = scope.conditions & MARKS | self.tracer.trace.sources
        item = scope.params.get("item")
        name = path or f"{task.get('name')}: {item.value if item else ''}"
        exact = UNKNOWN not in self.tracer.trace.sources
        self.by_name[host, name] = file = File(
            host, path, task, content, sources - {TEXT_AS_LIST}, namespace, exact
        )
        if self.flow:
            self.flow.given[scope.host.name].add(name)
        return file


def namespace_in(command: str) -> str:
    match = re.search(r" (?:-n|--namespace)[ =]+([\w-]+)", command)
    return match[1] if match else "default"
