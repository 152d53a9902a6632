"""A host's variables, in Ansible's order of precedence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from renderer.placeholders import FACT

MISSING: Any = object()
Variables = Mapping[str, Any]
# The user's variables and the marks that a value was worked out from.
Sources = frozenset[str]


@dataclass(frozen=True, slots=True)
class Settled:
    """A value that was worked out earlier: a fact, a result or a loop's item."""

    value: Any
    sources: Sources = frozenset()


@dataclass(eq=False)
class Host:
    name: str
    # extra holds -e and what kud imposes.
    extra: Variables
    read_inventory: Callable[[], Variables] = dict
    # leader is set for a host that is not walked, since it has that one's variables.
    leader: Host | None = None
    # facts is what set_fact, register and include_vars have given it so far.
    facts: dict[str, Any] = field(default_factory=dict)
    joined_groups: set[str] = field(default_factory=set)

    @cached_property
    def inventory(self) -> Variables:
        """Its other variables, with the gathered facts. Most hosts are never asked for one."""
        return self.read_inventory()

    def own(self, name: str) -> Any:
        return self.extra.get(name, self.inventory.get(name, MISSING))


@dataclass(frozen=True, eq=False, slots=True)
class Scope:
    """Where a task stands. With only a host, it is what hostvars shows of that host."""

    host: Host
    # params are those of roles and includes, and the loop's variables.
    params: Variables = field(default_factory=dict)
    # local holds the vars of the play, its roles, the blocks and the task.
    local: Variables = field(default_factory=dict)
    defaults: Variables = field(default_factory=dict)
    # conditions holds the sources of those that have led here.
    conditions: Sources = frozenset()
    # tolerant is set where kubespray goes on after a failure.
    tolerant: bool = False
    # doubtful is set where only a node's real answer would lead. Nothing is performed there.
    doubtful: bool = False
    # outer is the flow's node for the play, role, block or include around it.
    outer: Any = None

    def raw(self, name: str) -> Any:
        """Return a variable as it was written, or MISSING."""
        host = self.host
        if name in host.extra:
            return host.extra[name]
        if name in self.params:
            return self.params[name]
        if name in host.facts:
            return host.facts[name]
        if host.leader and isinstance(fact := host.leader.facts.get(name), Settled):
            return Settled(fact.value, fact.sources | {FACT})
        if name in self.local:
            return self.local[name]
        if name in host.inventory:
            return host.inventory[name]
        return self.defaults.get(name, MISSING)

    def names(self) -> Iterator[str]:
        host = self.host
        layers = (host.extra, self.params, host.facts, self.local, host.inventory)
        return iter({name for layer in (*layers, self.defaults) for name in layer})

    def with_vars(self, variables: Variables | None) -> Scope:
        return replace(self, local={**self.local, **variables}) if variables else self

    def with_params(self, params: Variables | None) -> Scope:
        return replace(self, params={**self.params, **params}) if params else self

    def under(self, sources: Sources) -> Scope:
        if sources <= self.conditions:
            return self
        return replace(self, conditions=self.conditions | sources)


def leaves(value: Any) -> Iterator[Any]:
    """Give the scalars within a value."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value
