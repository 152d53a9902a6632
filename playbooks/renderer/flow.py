"""Follows changed variables through a walk: which tasks read them, and which others those tasks need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from renderer import names
from renderer.checkout import action_of, as_list
from renderer.effects import INSTALL
from renderer.variables import Scope

Task = Mapping[str, Any]
# The tasks of these tags fetch and install things, whatever their modules are.
INSTALLING_TAGS = {"download", "bootstrap_os"}


@dataclass(eq=False)
class Node:
    """A task, or a play, role, block or include around some."""

    task: Task
    role: str = ""
    effect: str = ""
    installs: bool = False
    # hosts are those on which it runs, or may.
    hosts: dict[str, None] = field(default_factory=dict)
    # causes are the changed variables that it reads, directly or through others.
    causes: set[str] = field(default_factory=set)
    needs: set[Node] = field(default_factory=set)
    # paths are those of the files that it writes or edits.
    paths: set[str] = field(default_factory=set)


class Flow:
    def __init__(self, changed: Iterable[str]) -> None:
        self.nodes: dict[int, Node] = {}
        # causes holds, by a name or a file's path, the changed variables that have gone into it.
        self.causes: dict[str, set[str]] = defaultdict(set)
        self.causes |= {name: {name} for name in changed}
        # providers holds the tasks that have given a host a name or a file.
        self.providers: dict[tuple[str, str], set[Node]] = defaultdict(set)
        # doubted holds, by host, the names that a task may set although the walk has not.
        self.doubted: dict[str, set[str]] = defaultdict(set)
        # read and given are of the task that is under way, by host.
        self.read: dict[str, set[str]] = defaultdict(set)
        self.given: dict[str, set[str]] = defaultdict(set)

    def node(self, task: Task) -> Node:
        if id(task) not in self.nodes:
            self.nodes[id(task)] = Node(task)
        return self.nodes[id(task)]

    def note(self, task: Task, scope: Scope, may_run: bool, effect: str = "") -> Node:
        """End a task on one host."""
        node, host = self.node(task), scope.host.name
        read = self.read.pop(host, set())
        read |= names.followed(names.in_task(task), scope)
        # Its own result is no earlier task's.
        read.discard(task.get("register", ""))
        for name in read:
            node.causes |= self.causes.get(name, set())
            node.needs |= self.providers.get((host, name), set())
        node.installs |= not INSTALLING_TAGS.isdisjoint(as_list(task.get("tags")))
        if outer := scope.outer:
            node.needs.add(outer)
            node.causes |= outer.causes
            node.installs |= outer.installs
        if may_run:
            node.hosts[host] = None
            node.role = scope.local.get("role_name", "")
            node.effect = INSTALL if effect and node.installs else effect
        self.provide(node, host, may_run)
        return node

    def provide(self, node: Node, host: str, may_run: bool) -> None:
        action, arguments = action_of(node.task)
        given = self.given.pop(host, set())
        if action == "set_fact":
            given |= set(arguments) - {"cacheable"}
        for name in given:
            # One that is passed over may have run with the old values.
            self.causes[name] |= node.causes
            if may_run:
                self.providers[host, name].add(node)
        if result := node.task.get("register"):
            self.causes[result] = self.causes[result] | node.causes
            self.providers[host, result] = {node}
