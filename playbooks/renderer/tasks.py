"""Evaluates a task's loop, conditions and arguments, and keeps its facts, files and failures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha1
from typing import Any

from ansible.errors import AnsibleUndefinedVariable
from renderer import placeholders
from renderer.checkout import Checkout, action_of, as_list
from renderer.effects import API, effect_of
from renderer.files import Files
from renderer.flow import Flow
from renderer.placeholders import MARKS, UNKNOWN
from renderer.tracer import TEXT_AS_LIST, Trace, Tracer, Unusable
from renderer.variables import Host, Scope, Settled, Sources
from strategy_plugins.kud_lookups import PURE

Task = Mapping[str, Any]
# NO_ITEM stands for those of a loop over what only a node can tell.
NO_ITEM = object()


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


class Tasks:
    def __init__(self, checkout: Checkout, tracer: Tracer, flow: Flow | None) -> None:
        self.checkout, self.tracer, self.flow = checkout, tracer, flow
        self.failures: list[Failure] = []
        self.files = Files(tracer, flow)

    @contextmanager
    def attempt(self, task: Task, scope: Scope) -> Iterator[Trace]:
        """Note a failure, and go on."""
        error: Exception | None = None
        with self.tracer.within(scope) as trace:
            try:
                yield trace
            except Exception as raised:  # noqa: BLE001 - Ansible fails the task for any
                error = raised
        if self.flow:
            self.flow.read[scope.host.name] |= trace.names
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
        if holds:
            return scope.under(frozenset(trace.sources))
        if self.is_in_doubt(trace, scope) and self.may_hold(task, scope):
            return replace(scope, doubtful=True, tolerant=True)
        return None

    def is_in_doubt(self, trace: Trace, scope: Scope) -> bool:
        if not self.flow:
            return False
        doubted = self.flow.doubted[scope.host.name]
        return UNKNOWN in trace.sources or not doubted.isdisjoint(trace.names)

    def may_hold(self, task: Task, scope: Scope) -> bool:
        """Report whether each of a task's conditions holds, or rests on what only a node can tell."""
        for condition in as_list(task["when"]):
            holds = True
            with self.tracer.within(scope) as trace, suppress(Exception):
                holds = self.tracer.holds(condition)
            if not holds and not self.is_in_doubt(trace, scope):
                return False
        return True

    def enclose(self, task: Task, scope: Scope, chosen: Scope | None) -> Scope | None:
        """Return the scope for the tasks within a play, role, block or include."""
        if not self.flow:
            return chosen
        node = self.flow.note(task, chosen or scope, chosen is not None)
        return replace(chosen, outer=node) if chosen else None

    def pass_over(self, task: Task, inner: Iterable[Task], scope: Scope) -> None:
        """The tasks within a block that a host passes over still register that."""
        for each in inner:
            self.register_skip(each, [scope.host])
            if self.flow and each is not task:
                self.flow.note(each, replace(scope, outer=self.flow.node(task)), False)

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
        if len(self.failures) > known and is_undefined(self.failures[-1].error):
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
        if self.flow and not items and UNKNOWN in sources:
            unknown = Settled(placeholders.TEXT, frozenset({UNKNOWN}))
            doubtful = replace(scope, doubtful=True, tolerant=True)
            yield NO_ITEM, self.choose(task, doubtful.with_params({loop_var: unknown}))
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
        return tracer.engine.loop_with(plugin, task[key], action_of(task)[0])

    def run(self, task: Task, scopes: list[Scope]) -> None:
        hosts = [scope.host for scope in scopes]
        for scope in scopes[:1] if task.get("run_once") is True else scopes:
            sharing = hosts if task.get("run_once") is True else [scope.host]
            results: list[dict[str, Any]] = []
            scope, may_run = scope.with_vars(task.get("vars")), False
            for item, chosen in self.items(task, scope):
                result, may_run = placeholders.skipped(), may_run or chosen is not None
                if chosen and not chosen.doubtful:
                    result = self.perform(task, chosen, sharing)
                elif chosen:
                    self.consider(task, chosen)
                if item is not NO_ITEM:
                    results.append({**result, "item": item})
            if self.flow:
                self.flow.note(task, scope, may_run, effect_of(task))
                for other in sharing[1:]:
                    self.flow.provide(self.flow.node(task), other.name, may_run)
            if "register" in task:
                result = (
                    {"results": results, "changed": False}
                    if loop_of(task)
                    else results[0]
                )
                self.register(task, sharing, Settled(result, frozenset({UNKNOWN})))

    def consider(self, task: Task, scope: Scope) -> None:
        """Read what a task would, with no result."""
        action, arguments = action_of(task)
        if self.flow and action == "set_fact":
            self.flow.doubted[scope.host.name].update(arguments)
        with self.attempt(task, scope):
            given = self.tracer.template(arguments)
            self.files.note_edit(task, given)
            if action == "template":
                self.tracer.render(given["src"])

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
                included = self.checkout.load(path) or {}
                scope.host.facts |= included
                self.gives(scope, *included)
            elif action == "group_by":
                scope.host.joined_groups.add(given["key"])
                if given["key"] not in scope.raw("groups"):
                    self.gives(scope, given["key"])
            elif isinstance(given, Mapping):
                result["dest"] = given.get("dest")
                self.files.note_edit(task, given)
                if file := self.files.write(task, action, given, scope):
                    result["checksum"] = sha1(file.content.encode()).hexdigest()
            if effect_of(task) == API:
                self.files.note_use(task, given, scope)
        return result

    def gives(self, scope: Scope, *names: str) -> None:
        if self.flow:
            self.flow.given[scope.host.name].update(names)

    def fact(self, task: Task, scope: Scope, name: str) -> Settled:
        raw, fact = action_of(task)[1][name], None
        with self.attempt(task, scope) as trace:
            value = self.tracer.engine.fact(self.tracer.template(raw))
            sources = trace.sources - {TEXT_AS_LIST} | scope.conditions & MARKS
            fact = Settled(value, frozenset(sources))
        return fact or Settled(placeholders.TEXT, frozenset({UNKNOWN}))


def is_undefined(error: Exception) -> bool:
    said = str(error).lower()
    return isinstance(error, AnsibleUndefinedVariable) or "undefined" in said


def loop_of(task: Task) -> str:
    return next((k for k in task if k == "loop" or k.startswith("with_")), "")
