"""Reports a flow. The type Trace in the Go package render has the form."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from renderer import names
from renderer.blame import Investigator
from renderer.checkout import as_list
from renderer.cluster import Trial
from renderer.flow import Flow, Node
from renderer.variables import Scope


class Traced:
    def __init__(self, investigator: Investigator, flow: Flow) -> None:
        self.investigator, self.flow = investigator, flow
        self.outcome = investigator.walk(Trial())
        self.failed = {id(failure.task) for failure in self.outcome.tasks.failures}
        # numbers holds the tasks that act on a changed variable, and all that they need.
        self.numbers: dict[Node, int] = {}
        ahead = [n for n in flow.nodes.values() if n.causes and n.effect]
        needed = set(ahead)
        while ahead:
            new = ahead.pop().needs - needed
            needed |= new
            ahead += new
        for node in flow.nodes.values():
            if node in needed:
                self.numbers[node] = len(self.numbers)

    def number(self, task: Mapping[str, Any]) -> int | None:
        node = self.flow.node(task)
        return self.numbers.get(node) if node.causes else None

    def report(self) -> dict[str, Any]:
        tasks = [self.describe(node) for node in self.numbers]
        return {"tasks": tasks, "downloads": self.downloads()}

    def describe(self, node: Node) -> dict[str, Any]:
        task = node.task
        return {
            "place": self.investigator.checkout.place(task),
            "role": node.role,
            "name": str(task.get("name", "")),
            "effect": node.effect,
            "hosts": list(node.hosts),
            "causes": sorted(node.causes),
            "needs": sorted(self.numbers[other] for other in node.needs),
            "paths": sorted(node.paths),
            "notifies": [str(handler) for handler in as_list(task.get("notify"))],
            "failed": id(task) in self.failed,
        }

    def downloads(self) -> dict[str, list[str]]:
        """Return the changed variables of each file that kubespray downloads. The kubelet fetches images by itself."""
        investigator, found = self.investigator, dict[str, set[str]]()
        tracer, cluster = investigator.tracer, self.outcome.cluster
        tracer.host_named = cluster.host
        for host in map(cluster.host, cluster.inventory.alike):
            local, defaults = investigator.values.local, investigator.checkout.defaults
            scope = Scope(host, {}, local, defaults)
            entries = scope.raw(names.DOWNLOADS)
            for name, entry in entries.items() if isinstance(entries, Mapping) else ():
                wanted = True
                with tracer.within(scope), suppress(Exception):
                    wanted = tracer.template(entry.get("enabled", True))
                    wanted = wanted and not tracer.template(entry.get("container"))
                for read in names.followed(names.in_value(entry), scope):
                    if wanted and (causes := self.flow.causes.get(read)):
                        found.setdefault(name, set()).update(causes)
        return {name: sorted(causes) for name, causes in found.items()}
