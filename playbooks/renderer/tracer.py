"""Has Ansible evaluate templates, notes what each reads, and runs no lookup with a side effect."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from renderer import placeholders
from renderer.compiled import Cache
from renderer.engine import Engine
from renderer.names import DOWNLOADS
from renderer.placeholders import FACT, SECRET, UNKNOWN
from renderer.variables import MISSING, Host, Scope, Settled, leaves
from strategy_plugins.kud_lookups import FIND_FILES, PURE, READ_FILES

LONGEST_TEXT = 16 << 20
# Hosts and a loop's items take turns, so a template's older results are soon of no use.
MOST_RESULTS = 4
IF, END_IF = "{% if ", " %}1{% endif %}"
TEXT_AS_LIST = "!text-as-list"


class Unusable(AnsibleError):  # type: ignore[misc]
    """A failure in kud's own words, which quote no value."""


@dataclass(slots=True)
class Trace:
    # reads holds the variables as they were written, by host and name. None is the task's own host.
    reads: dict[tuple[str | None, str], Any] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)
    # names is kept only for a flow. It lacks what is read only for the map of downloads.
    names: set[str] = field(default_factory=set)

    def take(self, other: Trace) -> None:
        self.reads.update(other.reads)
        self.sources |= other.sources
        self.names |= other.names


class Tracer:
    """Gives a template's earlier result for as long as all that it read is the same."""

    def __init__(self, loader: Any, written: set[str], codes: Cache) -> None:
        self.loader, self.variables = loader, View(self)
        self.engine = Engine(self)
        self.engine.environment.codes, self.engine.environment.templates = codes, {}
        filters = self.engine.environment.filters
        filters["kud_items"] = self.note_items
        filters["from_json"] = partial(self.parse_output, filters["from_json"])
        # written names the variables that the user sets.
        self.written = written
        self.scope = Scope(Host("", {}))
        self.trace = Trace()
        self.host_named: Callable[[str], Host] = lambda name: self.scope.host
        self.results: dict[Any, list[tuple[Any, Trace, Any]]] = {}
        self.open_variables: set[tuple[str, str]] = set()
        self.keeps_names = False
        self.decrypted: set[str] = set()

    @contextmanager
    def within(self, scope: Scope) -> Iterator[Trace]:
        """Evaluate in a scope, with a trace of its own."""
        outer = self.scope, self.trace
        self.scope, self.trace = scope, Trace()
        try:
            yield self.trace
        finally:
            self.scope, self.trace = outer

    def note_items(self, items: Any) -> Any:
        if isinstance(items, str) and len(items) > 1:
            self.trace.sources.add(TEXT_AS_LIST)
        return items

    def parse_output(self, parse: Callable[..., Any], text: Any) -> Any:
        return {} if text == "" and UNKNOWN in self.trace.sources else parse(text)

    def read(self, name: str) -> Any:
        """Return a variable for Ansible to template, or MISSING."""
        raw = self.trace.reads[None, name] = self.scope.raw(name)
        if self.keeps_names:
            self.trace.names.add(name)
        if isinstance(raw, Settled):
            self.trace.sources |= raw.sources
            return raw.value
        if raw is MISSING and name.startswith("ansible_"):
            self.trace.sources.add(UNKNOWN)
        elif name in self.written and raw is self.scope.host.own(name):
            if raw is not MISSING and needs_evaluation(raw) and self.is_unknown(name):
                return self.stand_in_for(name)
            if raw is not MISSING:
                self.trace.sources.add(name)
        return raw

    def is_unknown(self, name: str) -> bool:
        """Report whether only the run can evaluate one of the user's variables."""
        key, failed = (self.scope.host.name, name), False
        if key in self.open_variables:
            is_container = isinstance(self.scope.raw(name), dict | list)
            if is_container and Engine.ITEMS_SEE_EACH_OTHER:
                return True
            raise Unusable(f"{name} refers to itself")
        self.open_variables.add(key)
        with self.within(self.scope) as trace:
            try:
                self.template(self.scope.raw(name))
            except Exception:  # noqa: BLE001 - it comes again where the value is used
                failed = True
        self.open_variables.remove(key)
        self.trace.reads.update(trace.reads)
        self.trace.names |= trace.names
        if UNKNOWN in trace.sources or (failed and FACT in trace.sources):
            return True
        if failed and trace.reads.get((None, name), MISSING) is not MISSING:
            self.trace.sources.add(name)
            raise Unusable(f"{name} refers to itself")
        return False

    def stand_in_for(self, name: str) -> Any:
        self.trace.sources.add(UNKNOWN)
        if name in placeholders.ADDRESS_FACTS:
            return self.read(placeholders.ADDRESS_FACTS[name])["address"]
        return self.scope.defaults.get(name, placeholders.TEXT)

    def offer(self, name: str, of_host: bool = False) -> Any:
        raw = self.read(name)
        return raw if raw is MISSING else self.engine.offer(raw, of_host)

    def read_on(self, host: str, name: str) -> Any:
        """Return what hostvars has, or MISSING."""
        outer = self.trace
        with self.within(Scope(self.host_named(host))) as trace:
            try:
                return self.offer(name, of_host=True)
            finally:
                outer.sources |= trace.sources
                outer.names |= trace.names
                for (other, read), raw in trace.reads.items():
                    outer.reads[other or host, read] = raw

    def template(self, variable: Any) -> Any:
        """Evaluate it for a task."""
        return Engine.finish(self.value_of(variable))

    def value_of(self, variable: Any) -> Any:
        if isinstance(variable, Engine.Encrypted):
            return self.decrypt(variable)
        if not self.may_hold_templates(variable):
            return Engine.plain(variable)
        return self.remembered(variable, self.evaluate)

    @staticmethod
    def may_hold_templates(variable: Any) -> bool:
        if isinstance(variable, str):
            return "{" in variable and not Engine.is_data(variable)
        return isinstance(variable, dict | list | tuple)

    def evaluate(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {Engine.plain(k): self.evaluate_item(v) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self.evaluate_item(item) for item in value]
        result = self.engine.evaluate(value)
        if isinstance(result, str) and len(result) > LONGEST_TEXT:
            raise Unusable(f"it gives more than {LONGEST_TEXT >> 20} MiB of text")
        return result

    def evaluate_item(self, item: Any) -> Any:
        is_container = isinstance(item, dict | list | tuple)
        return self.evaluate(item) if is_container else self.value_of(item)

    def remembered(self, source: Any, evaluate: Callable[[Any], Any]) -> Any:
        key = source if isinstance(source, str | Path) else id(source)
        results, outer = self.results.setdefault(key, []), self.trace
        for _, trace, value in results:
            if self.still_holds(trace):
                outer.take(trace)
                return copied(value)
        self.trace = trace = Trace()
        try:
            value = evaluate(source)
        finally:
            self.trace = outer
            if trace.names and source is self.scope.raw(DOWNLOADS):
                trace.names.clear()
            outer.take(trace)
        # The source is kept, so that no other object gets its id.
        results[:] = [(source, trace, value), *results[: MOST_RESULTS - 1]]
        return copied(value)

    def still_holds(self, trace: Trace) -> bool:
        own = self.scope.raw
        for (host, name), then in trace.reads.items():
            now = own(name) if host is None else Scope(self.host_named(host)).raw(name)
            if now is not then and not is_same(now, then):
                return False
        return True

    def decrypt(self, value: Any) -> str:
        try:
            text = Engine.decrypt(value)
        except AnsibleError:
            self.trace.sources.add(UNKNOWN)
            return placeholders.TEXT
        self.trace.sources.add(SECRET)
        self.decrypted.add(text)
        return text

    def holds(self, condition: Any) -> bool:
        if isinstance(condition, str) and "{" in condition:
            condition = self.template(condition)
        if not isinstance(condition, str) or not condition:
            return bool(condition)
        return bool(self.template(Engine.as_template(IF + condition + END_IF)))

    def condition_in(self, text: str) -> str:
        return text.removeprefix(IF).removesuffix(END_IF)

    def find(self, folder: str, name: str) -> Path:
        search = self.scope.local["ansible_search_path"]
        self.trace.reads[None, "ansible_search_path"] = search
        return Path(self.loader.path_dwim_relative_stack(search, folder, name))

    def render(self, name: str) -> str:
        """Render a file as the module template does."""
        return str(
            self.remembered(
                self.find("templates", name),
                lambda path: self.engine.evaluate_file(path.read_text()),
            )
        )

    def answer_lookup(
        self, name: str, terms: tuple[Any, ...], options: Mapping[str, Any]
    ) -> Any:
        """Return None for a lookup that Ansible may run."""
        name = name.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")
        if name in PURE or name in FIND_FILES or name == "env":
            return None
        if name in READ_FILES and all(map(self.is_readable, terms)):
            self.trace.sources.add(SECRET)
            return None
        if name == "template" and set(options) <= {"wantlist"}:
            texts = [Engine.as_data(self.render(term)) for term in terms]
        else:
            self.trace.sources.add(UNKNOWN)
            texts = [placeholders.TEXT]
        return texts if options.get("wantlist") else ",".join(texts)

    def is_readable(self, name: Any) -> bool:
        """A file that is missing may be one that the run writes, and reading would use up a pipe."""
        try:
            return os.path.isfile(self.find("files", str(name)))
        except (AnsibleError, KeyError):
            return False


class View(Mapping[str, Any]):
    """The variables of the tracer's scope or, as an entry of hostvars, those of another host."""

    # With this attribute, Ansible passes it on as it is.
    __UNSAFE__ = False
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, tracer: Tracer, host: str | None = None) -> None:
        self.tracer, self.host = tracer, host

    def __getitem__(self, name: str) -> Any:
        tracer, host = self.tracer, self.host
        value = tracer.offer(name) if host is None else tracer.read_on(host, name)
        if value is MISSING:
            raise KeyError(name)
        return value

    def __contains__(self, name: object) -> bool:
        tracer = self.tracer
        if self.host is None and tracer.scope.raw(str(name)) is not MISSING:
            return True
        return super().__contains__(name)

    def __iter__(self) -> Iterator[str]:
        tracer, host = self.tracer, self.host
        return (Scope(tracer.host_named(host)) if host else tracer.scope).names()

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True


class HostVars(Mapping[str, View]):
    __UNSAFE__ = False
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, tracer: Tracer, hosts: list[str]) -> None:
        self.views = {host: View(tracer, host) for host in hosts}

    def __getitem__(self, host: str) -> View:
        return self.views[host]

    def __iter__(self) -> Iterator[str]:
        return iter(self.views)

    def __len__(self) -> int:
        return len(self.views)


def needs_evaluation(raw: Any) -> bool:
    return any(
        isinstance(leaf, Engine.Encrypted)
        or (isinstance(leaf, str) and is_template(leaf))
        for leaf in leaves(raw)
    )


def is_template(text: str) -> bool:
    return looks_like_template(text) and not Engine.is_data(text)


def looks_like_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def is_same(a: Any, b: Any) -> bool:
    try:
        return type(a) is type(b) and bool(a == b)
    except AnsibleError:  # a value from a vault that is closed
        return False


def copied(value: Any) -> Any:
    """Templates append to the lists that they read."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    if type(value) is list:
        return [copied(item) for item in value]
    return value
