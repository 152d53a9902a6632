"""Evaluates a task's loop, conditions and arguments, and keeps its facts, files and failures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from ansible.executor.task_executor import remove_omit
from ansible.plugins.loader import lookup_loader
from ansible.utils.listify import listify_lookup_plugin_terms
from renderer import placeholders
from renderer.checkout import Checkout, action_of, as_list
from renderer.placeholders import MARKS, UNKNOWN
from renderer.templar import TEXT_AS_LIST, Trace, Tracer, Unusable
from renderer.variables import Host, Scope, Settled, Sources
from strategy_plugins.kud_lookups import PURE

Task = Mapping[str, Any]
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Refusal(Exception):
    """One of kubespray's own checks does not hold."""


class TextAsList(Exception):
    """A template has taken text apart into characters. Ansible would go on."""


@dataclass(frozen=True)
class Failure:
    host: str
    task: Task
    error: Exception
    # sources are of what failed, and conditions of what led to it.
    sources: Sources
    conditions: Sources

    def key(self) -> tuple[str, int]:
        return self.host, id(self.task)


@dataclass(frozen=True)
class File:
    host: str
    # path is empty for what is given to kubectl.
    path: str
    task: Task
    content: str
    sources: Sources


class Tasks:
    def __init__(self, checkout: Checkout, tracer: Tracer) -> None:
        self.checkout, self.tracer = checkout, tracer
        self.failures: list[Failure] = []
        # files is by host and name. A later task's file replaces an earlier one's.
        self.files: dict[tuple[str, str], File] = {}

    @contextmanager
    def attempt(self, task: Task, scope: Scope) -> Iterator[Trace]:
        """Note a failure, and go on."""
        error: Exception | None = None
        with self.tracer.within(scope) as trace:
            try:
                yield trace
            except Exception as raised:  # noqa: BLE001 - Ansible fails the task for any
                error = raised
        if TEXT_AS_LIST in trace.sources:
            trace.sources.remove(TEXT_AS_LIST)
            error = error or TextAsList()
        if error and not scope.tolerant and not task.get("ignore_errors"):
            sources = frozenset(trace.sources)
            failure = Failure(scope.host.name, task, error, sources, scope.conditions)
            self.failures.append(failure)

    def choose(self, task: Task, scope: Scope) -> Scope | None:
        """Return the scope in which a task runs, unless its conditions pass it over."""
        if task.get("ignore_errors") and "block" in task:
            scope = replace(scope, tolerant=True)
        if "when" not in task:
            return scope
        holds = False
        with self.attempt(task, scope) as trace:
            holds = all(map(self.tracer.holds, as_list(task["when"])))
        return scope.under(frozenset(trace.sources)) if holds else None

    def iterations(self, task: Task, scope: Scope) -> Iterator[Scope | None]:
        """Give a scope for each item of the loop, and None for one that is passed over."""
        for _, chosen in self.items(task, scope):
            yield chosen

    def items(self, task: Task, scope: Scope) -> Iterator[tuple[Any, Scope | None]]:
        key = loop_of(task)
        if not key:
            yield None, self.choose(task, scope)
            return
        items, known = [], len(self.failures)
        with self.attempt(task, scope) as trace:
            items = self.loop(task, key)
        if (
            len(self.failures) > known
            and "undefined" in str(self.failures[-1].error).lower()
        ):
            # Ansible forgives an undefined loop if the conditions pass the task over.
            failure = self.failures.pop()
            passes = (
                "when" in task
                and not self.choose(task, scope)
                and len(self.failures) == known
            )
            self.failures[known:] = [] if passes else [failure]
        control, sources = task.get("loop_control") or {}, frozenset(trace.sources)
        loop_var = control.get("loop_var", "item")
        index_var = control.get("index_var", "")
        if self.passes_over_any_item(task, scope, loop_var, index_var):
            items = items[:1]  # there may be two for each host of the cluster
        for index, item in enumerate(items):
            variables = {loop_var: Settled(item, sources)}
            if index_var:
                variables[index_var] = Settled(index)
            yield (
                item,
                self.choose(task, scope.with_params(variables).under(sources & MARKS)),
            )

    def passes_over_any_item(self, task: Task, scope: Scope, *names: str) -> bool:
        """Report whether a task's conditions fail before they read the loop's variables."""
        with self.tracer.within(scope) as trace, suppress(Exception):
            holds = all(map(self.tracer.holds, as_list(task.get("when"))))
            return not holds and not any((None, name) in trace.reads for name in names)
        return False

    def loop(self, task: Task, key: str) -> list[Any]:
        tracer, plugin = self.tracer, key.removeprefix("with_")
        if key == "loop":
            items = tracer.template(task[key])
            if not isinstance(items, list):
                raise Unusable("a loop needs a list")
            return items
        if plugin not in PURE and plugin not in ("first_found", "fileglob"):
            tracer.trace.sources.add(UNKNOWN)
            return []
        strict = plugin != "first_found"
        terms = listify_lookup_plugin_terms(task[key], tracer, fail_on_undefined=strict)
        lookup = lookup_loader.get(plugin, loader=tracer._loader, templar=tracer)
        lookup._subdir = "vars" if action_of(task)[0] == "include_vars" else "files"
        return list(
            lookup.run(terms, variables=tracer.available_variables, wantlist=True)
        )

    def run(self, task: Task, scopes: list[Scope]) -> None:
        hosts = [scope.host for scope in scopes]
        for scope in scopes[:1] if task.get("run_once") is True else scopes:
            sharing = hosts if task.get("run_once") is True else [scope.host]
            results: list[dict[str, Any]] = []
            for item, chosen in self.items(task, scope.with_vars(task.get("vars"))):
                result = (
                    self.perform(task, chosen, sharing)
                    if chosen
                    else placeholders.skipped()
                )
                results.append({**result, "item": item})
            if "register" in task:
                result = (
                    {"results": results, "changed": False}
                    if loop_of(task)
                    else results[0]
                )
                self.register(task, sharing, Settled(result, frozenset({UNKNOWN})))

    def register(self, task: Task, hosts: Iterable[Host], result: Settled) -> None:
        name = task["register"]
        for host in hosts:
            # What a node has really answered stands among its facts.
            given = host.inventory.get(name)
            host.facts[name] = given if isinstance(given, Settled) else result

    def register_skip(self, task: Task, hosts: Iterable[Host]) -> None:
        if "register" in task:
            result = placeholders.skipped()
            if loop_of(task):
                result["results"] = []
            self.register(task, hosts, Settled(result, frozenset({UNKNOWN})))

    def perform(self, task: Task, scope: Scope, hosts: list[Host]) -> dict[str, Any]:
        """Return what the task might register."""
        action, arguments = action_of(task)
        result: dict[str, Any] = placeholders.result(
            "failed_when" in task or "ignore_errors" in task
        )
        if action == "set_fact":
            facts = {
                name: self.fact(task, scope, name)
                for name in arguments
                if name != "cacheable"
            }
            for host in hosts if not task.get("delegate_facts") else ():
                host.facts |= facts
            return result | {"ansible_facts": {k: v.value for k, v in facts.items()}}
        with self.attempt(task, scope):
            if action == "assert":
                if not all(map(self.tracer.holds, as_list(arguments["that"]))):
                    raise Refusal
                return result
            given = self.tracer.template(arguments)
            self.tracer.template(task.get("args"))
            if action == "fail":
                raise Refusal
            if action == "include_vars":
                path = self.tracer.find(
                    "vars", given if isinstance(given, str) else given["file"]
                )
                scope.host.facts |= self.checkout.load(path) or {}
            elif action == "group_by":
                scope.host.joined_groups.add(given["key"])
            elif isinstance(given, Mapping):
                self.write(task, action, given, scope)
                result["dest"] = given.get("dest")
        return result

    def fact(self, task: Task, scope: Scope, name: str) -> Settled:
        raw, fact = action_of(task)[1][name], None
        with self.attempt(task, scope) as trace:
            value = self.tracer.template(raw)
            value = remove_omit({name: value}, scope.raw("omit")).get(name)
            if isinstance(value, str):
                value = TRUTHS.get(value.lower(), value)
            sources = trace.sources - {TEXT_AS_LIST} | scope.conditions & MARKS
            fact = Settled(value, frozenset(sources))
        return fact or Settled(placeholders.TEXT, frozenset({UNKNOWN}))

    def write(
        self, task: Task, action: str, given: Mapping[str, Any], scope: Scope
    ) -> None:
        if action == "template":
            path, content = given["dest"], self.tracer.render(given["src"])
        elif action == "copy" and isinstance(given.get("content"), str):
            path, content = given["dest"], given["content"]
        elif isinstance(given.get("stdin"), str) and "apply" in given.get("cmd", ""):
            path, content = "", given["stdin"]
        else:
            return
        host = self.tracer.template(task.get("delegate_to", scope.host.name))
        if "delegate_to" in task and host == "localhost":
            return  # a file for the user, on the machine that runs kud
        sources = scope.conditions & MARKS | self.tracer.trace.sources
        item = scope.params.get("item")
        name = path or f"{task.get('name')}: {item.value if item else ''}"
        self.files[host, name] = File(
            host, path, task, content, sources - {TEXT_AS_LIST}
        )


def loop_of(task: Task) -> str:
    return next((k for k in task if k == "loop" or k.startswith("with_")), "")
