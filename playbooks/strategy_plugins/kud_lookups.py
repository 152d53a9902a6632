"""Digests what the lookups of variables and playbooks give, and runs no task.

Ansible renders each template, with its lookups watched: those that only read the control node run,
and the others are reported. The request is ansible.LookupScope. No value leaves this process.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import ansible.template
import jinja2
from ansible.errors import AnsibleError, AnsibleLookupError
from ansible.plugins.loader import lookup_loader
from ansible.plugins.strategy import StrategyBase

DOCUMENTATION = """
name: kud_lookups
short_description: Digests the results of lookups for kud
description: Reads the extra variable kud_lookups, and writes a report to the file that it names.
"""

# These only rearrange variables.
PURE = {
    "dict",
    "indexed_items",
    "inventory_hostnames",
    "items",
    "list",
    "nested",
    "sequence",
}
PURE |= {"subelements", "together", "varnames", "vars"}
READ_FILES = {"csvfile", "file", "ini", "unvault"}
FIND_FILES = {"fileglob", "first_found"}
SAFE = PURE | READ_FILES | FIND_FILES | {"config", "env", "template"}
VOLATILE_FILTERS = ("password_hash", "random", "shuffle", "strftime", "vault")
# What the template lookup says of the run and of the control node.
ABOUT_A_TEMPLATE = ("destpath", "fullpath", "host", "mtime", "path", "run_date", "uid")
CONDITIONS = {"changed_when", "failed_when", "that", "until", "when"}

# Since ansible-core 2.19, only text that is marked is rendered.
trust: Callable[[str], str] = getattr(ansible.template, "trust_as_template", str)


def tokens(text: str) -> list[tuple[str, str]]:
    """Split a template as Jinja does, for as long as it is one."""
    found = []
    with contextlib.suppress(jinja2.TemplateSyntaxError):
        for _, kind, value in jinja2.Environment().lex(text):
            if kind != "whitespace":
                found.append((kind, value))
    return found


def calls(text: str) -> Iterator[str]:
    """Give each call of a lookup in a template as a template of its own."""
    words = tokens(text)
    for start, (kind, value) in enumerate(words[:-1]):
        is_call = (
            kind == "name" and words[start + 1][1] == "(" and words[start - 1][1] != "."
        )
        if is_call and value in ("lookup", "query", "q"):
            depth = 0
            for end in range(start + 1, len(words)):
                depth += {("operator", "("): 1, ("operator", ")"): -1}.get(
                    words[end], 0
                )
                if depth == 0:
                    yield (
                        "{{ "
                        + " ".join(word for _, word in words[start : end + 1])
                        + " }}"
                    )
                    break


@dataclass
class Trace:
    """What rendering has read, and the reasons why that may not be what the run will read."""

    read: list[str] = field(default_factory=list)
    doubts: set[str] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    value: Any = None

    def take(self, other: Trace) -> None:
        self.read += other.read
        self.doubts |= other.doubts


class Watcher:
    """Renders templates in place of Ansible's workers, and traces their lookups."""

    def __init__(self, loader: Any, request: Mapping[str, Any]) -> None:
        self.loader, self.request = loader, request
        self.trace = Trace()
        self.open_templates: set[str] = set()
        self.templar = ansible.template.Templar(loader=loader)
        self.load_plugin, lookup_loader.get = lookup_loader.get, self.plugin
        environment = self.templar.environment
        self.watch_names()
        for name in VOLATILE_FILTERS:
            for key in (name, "ansible.builtin." + name):
                environment.filters[key] = self.volatile(name, environment.filters[key])

    def volatile(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*args: Any, **kwargs: Any) -> Any:
            if kwargs.get("seed") is None:
                self.trace.doubts.add("volatile:" + name)
            return function(*args, **kwargs)

        watched.__dict__.update(
            getattr(function, "__dict__", {})
        )  # how Jinja is to call it
        return watched

    def watch_names(self) -> None:
        resolve = jinja2.runtime.Context.resolve_or_missing

        def watched(context: Any, name: str) -> Any:
            value = resolve(context, name)
            if value is jinja2.utils.missing:
                self.trace.undefined.add(name)
            elif name == "now" and callable(value):
                self.trace.doubts.add("volatile:now")
            return value

        jinja2.runtime.Context.resolve_or_missing = watched  # type: ignore[assignment,method-assign]

    def note(self, value: Any, variables: Mapping[str, Any]) -> None:
        """Take in a result, without the folders that differ from run to run."""
        text = json.dumps(value, default=str)
        folders = [variables.get("inventory_dir"), variables["playbook_dir"]]
        for folder in filter(None, [*folders, *self.request["folders"]]):
            text = text.replace(json.dumps(folder)[1:-1], "")
        self.trace.read.append(text)

    def plugin(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Stand in for Ansible's loader, so that no other plugin is even imported."""
        name = re.sub(r"^ansible\.(builtin|legacy)\.", "", name)
        if name not in SAFE:
            self.trace.doubts.add("plugin:" + name)
            raise AnsibleError("kud does not run this lookup")
        plugin = self.load_plugin("ansible.builtin." + name, *args, **kwargs)
        if name not in PURE:
            run = plugin.run
            watch = self.run_template if name == "template" else self.run_reader
            plugin.run = lambda terms, variables, **given: watch(
                name, run, terms, variables, given
            )
        return plugin

    def find(self, term: str, folder: str, variables: Mapping[str, Any]) -> str | None:
        """Find a file as Ansible does. Refuse what a run writes, and what reading would use up."""
        if str(term).startswith(tuple(self.request["written"])) or str(term).startswith(
            tuple(
                f"{variables.get('inventory_dir')}/{d}/"
                for d in ("artifacts", "credentials")
            )
        ):
            self.trace.doubts.add("written:")
            raise AnsibleLookupError("a run writes this file")
        try:
            search = variables["ansible_search_path"]
            path = str(
                self.loader.path_dwim_relative_stack(search, folder, term, is_role=True)
            )
        except AnsibleError:
            return None
        if not os.path.isfile(path) and not os.path.isdir(path) and path != os.devnull:
            self.trace.doubts.add("device:")
            raise AnsibleLookupError("this is no regular file")
        return path

    def note_file(self, path: str | None) -> None:
        content = Path(path).read_bytes() if path and os.path.isfile(path) else b""
        self.trace.read.append(
            os.path.basename(path or "") + hashlib.sha256(content).hexdigest()
        )

    def run_reader(
        self, name: str, run: Any, terms: Any, variables: Any, given: Any
    ) -> Any:
        if name == "env" and set(terms) <= set(self.request["ownEnvironment"]):
            return run(terms, variables=variables, **given)
        self.trace.read.append(name)  # finding nothing is a result too
        if name in ("file", "unvault"):
            for term in terms:
                self.find(term, "files", variables)
        results = run(terms, variables=variables, **given)
        if name in FIND_FILES:
            for path in sorted(results):
                self.note_file(path)
        else:
            self.note(results, variables)
        return results

    def run_template(
        self, name: str, run: Any, terms: Any, variables: Any, given: Any
    ) -> Any:
        """Go by a template's text and by its own lookups where only the run can render it."""
        own = {"template_" + key: "" for key in ABOUT_A_TEMPLATE} | {
            "ansible_managed": ""
        }
        own |= given.get("template_vars", {})

        def rendered(term: str) -> Any:
            result = run(
                [term], variables=variables, **(given | {"template_vars": own})
            )
            self.note(result, variables)
            return result

        results: list[Any] = []
        self.trace.read.append(name)
        for term in terms:
            path = self.find(term, "templates", variables)
            if path is None or path in self.open_templates:
                raise AnsibleLookupError("the template is missing, or looks itself up")
            self.open_templates.add(path)
            try:
                self.note_file(path)
                whole = self.attempt(partial(rendered, term))
                if whole.doubts:
                    text = self.loader._get_file_contents(path)[0].decode(
                        errors="replace"
                    )
                    self.examine_parts(text, {**variables, **own})
                else:
                    self.trace.take(whole)
            finally:
                self.open_templates.remove(path)
            results.extend(whole.value or [""])
        return results

    def attempt(self, action: Callable[[], Any]) -> Trace:
        outer, trace = self.trace, Trace()
        self.trace = trace
        try:
            trace.value = action()
            lacking = {name for name in trace.undefined if name.startswith("ansible_")}
        except Exception:  # noqa: BLE001 - its message may quote a value
            lacking = set() if trace.doubts else trace.undefined
            if not trace.doubts and not lacking:
                trace.doubts.add("failed:")
        finally:
            self.trace = outer
        trace.doubts |= {"undefined:" + name for name in lacking}
        return trace

    def render(self, value: Any, variables: Mapping[str, Any]) -> Trace:
        before = self.templar.available_variables
        self.templar.available_variables = dict(variables)
        try:
            return self.attempt(lambda: self.templar.template(value))
        finally:
            self.templar.available_variables = before

    def examine_text(self, text: str, variables: Mapping[str, Any]) -> None:
        if any(calls(text)):
            whole = self.render(trust(text), variables)
            if whole.doubts:
                self.examine_parts(text, variables)
            else:
                self.trace.take(whole)

    def examine_parts(self, text: str, variables: Mapping[str, Any]) -> None:
        """Evaluate each lookup alone: the rest of a template may need facts, or roll dice."""
        words = tokens(text)
        for (kind, _), (_, tag) in pairwise(words):
            if kind == "block_begin" and tag in (
                "extends",
                "from",
                "import",
                "include",
            ):
                self.trace.doubts.add("includes:")
        for call in calls(text):
            part = self.render(trust(call), variables)
            self.trace.doubts |= part.doubts
            self.trace.read += [] if part.doubts else part.read

    def examine_value(self, value: Any, variables: Mapping[str, Any]) -> None:
        if (
            isinstance(value, str)
            and self.templar.is_template(value)
            and not is_unsafe(value)
        ):
            self.examine_text(value, variables)
        elif isinstance(value, Mapping | list):
            for item in value.values() if isinstance(value, Mapping) else value:
                self.examine_value(item, variables)

    def examine_paths(
        self, value: Any, folder: str, variables: Mapping[str, Any]
    ) -> None:
        """Read the files that a variable of kubespray's names."""
        paths = self.render(value, variables)
        self.trace.doubts |= paths.doubts
        for term in filter(
            None, paths.value if isinstance(paths.value, list) else [paths.value]
        ):
            with contextlib.suppress(AnsibleLookupError, OSError):
                path = self.find(str(term), folder, variables)
                self.note_file(path)
                if path and folder == "templates":
                    self.examine_text(Path(path).read_text(errors="replace"), variables)

    def examine_tasks(
        self, node: Any, variables: Mapping[str, Any], extra: Any
    ) -> None:
        """Walk plays, blocks and tasks, each with its own variables and its loop."""
        if isinstance(node, list):
            for item in node:
                self.examine_tasks(item, variables, extra)
            return
        if not isinstance(node, Mapping):
            self.examine_value(node, variables)
            return
        if isinstance(node.get("vars"), Mapping):
            variables = {**variables, **node["vars"], **extra}
        for each in self.iterations(node, variables):
            for key, value in node.items():
                if key in CONDITIONS:
                    for condition in value if isinstance(value, list) else [value]:
                        self.examine_text("{{ " + str(condition) + " }}", each)
                self.examine_tasks(value, each, extra)

    def iterations(
        self, task: Any, variables: Mapping[str, Any]
    ) -> list[Mapping[str, Any]]:
        key = next((k for k in task if k == "loop" or str(k).startswith("with_")), None)
        if key is None:
            return [variables]
        plugin = "list" if key == "loop" else key.removeprefix("with_")
        terms = (
            "[kud_terms] if kud_terms is string or kud_terms is mapping else kud_terms"
        )
        query = trust("{{ query(kud_plugin, *(" + terms + ")) }}")
        items = self.render(
            query, {**variables, "kud_plugin": plugin, "kud_terms": task[key]}
        )
        if items.doubts:
            self.trace.doubts |= set() if plugin in PURE else items.doubts
            return [variables]
        self.trace.take(items)
        name = (task.get("loop_control") or {}).get("loop_var", "item")
        return [{**variables, name: item} for item in items.value or []]


def is_unsafe(text: str) -> bool:
    return hasattr(text, "__UNSAFE__")


class StrategyModule(StrategyBase):  # type: ignore[misc]
    def run(self, iterator: Any, play_context: Any) -> int:
        self.extra = dict(self._variable_manager.extra_vars)
        request = self.extra.pop("kud_lookups")
        self.watcher = Watcher(self._loader, request)
        report = {step: self.report(scope) for step, scope in request["scopes"].items()}
        Path(request["report"]).write_text(json.dumps(report))
        return int(self._tqm.RUN_OK)

    def load(self, path: str) -> Any:
        """Return a file's YAML, or else its text."""
        if path.endswith((".yml", ".yaml")):
            marked = {} if trust is str else {"trusted_as_template": True}
            with contextlib.suppress(AnsibleError):
                return self._loader.load_from_file(path, **marked)
        return trust(Path(path).read_text(errors="replace"))

    def hosts_of(self, plays: Any, fallback: list[str]) -> list[str]:
        try:
            found = [
                host.name
                for p in plays
                for host in self._inventory.get_hosts(p["hosts"])
            ]
        except (AnsibleError, KeyError, TypeError):
            found = []
        return list(dict.fromkeys(found or fallback or ["localhost"]))

    def report(self, scope: Mapping[str, Any]) -> dict[str, Any]:
        self._loader.set_basedir(scope["dir"])
        files = {name: self.load(path) for name, path in scope.get("files", {}).items()}
        plays = files.get(scope.get("playbook", ""), [])
        defaults: dict[str, Any] = {}
        for content in [*map(self.load, scope.get("defaults", [])), *files.values()]:
            defaults |= content if isinstance(content, Mapping) else {}
        for play in plays if isinstance(plays, list) else []:
            defaults |= play["vars"] if isinstance(play.get("vars"), Mapping) else {}
        members, extra = scope.get("hosts", []), self.extra | scope.get("extra", {})
        players = set(self.hosts_of(plays, members))
        report: dict[str, Any] = {}
        for host in sorted({*members, *players}):
            own = self._variable_manager.get_vars(host=self._inventory.get_host(host))
            variables = {
                **defaults,
                **own,
                **extra,
                "playbook_dir": scope["dir"],
                "omit": "",
            }
            for name in ("ansible_facts", "kud_lookups", "vars"):
                variables.pop(name, None)
            own = own | (scope.get("extra", {}) if plays and host in players else {})
            traces = self.traces(
                scope, own, files if host in players else {}, variables, extra
            )
            for name, trace in traces:
                if not trace.read and not trace.doubts:
                    continue
                entry = report.setdefault(name, {"digests": {}, "doubts": []})
                entry["doubts"] = sorted({*entry["doubts"], *trace.doubts})
                if trace.read:
                    read = json.dumps(trace.read).encode()
                    entry["digests"][host] = hashlib.sha256(read).hexdigest()[:16]
        return report

    def traces(
        self, scope: Any, own: Any, files: Any, variables: dict[str, Any], extra: Any
    ) -> Iterator[tuple[str, Trace]]:
        """Examine one host's variables, as the user wrote them, and the files of its plays."""
        watcher = self.watcher
        for name, variable in scope.get("variables", {}).items():
            if name in own:
                watcher.trace = Trace()
                variables["ansible_search_path"] = [
                    *variable.get("search", []),
                    scope["dir"],
                ]
                watcher.examine_value(own[name], variables)
                if "paths" in variable:
                    watcher.examine_paths(own[name], variable["paths"], variables)
                yield name, watcher.trace
        for name, content in files.items():
            watcher.trace = Trace()
            folder = os.path.dirname(scope["files"][name])
            role = [os.path.dirname(folder)] if name.startswith("roles/") else []
            variables["ansible_search_path"] = [*role, folder, scope["dir"]]
            watcher.examine_tasks(
                content, variables | dict(zip(["role_path"], role)), extra
            )
            yield name, watcher.trace
