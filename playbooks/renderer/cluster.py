"""The hosts of one walk through the playbook."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ansible import constants
from renderer import placeholders
from renderer.engine import Engine
from renderer.placeholders import FACT, UNKNOWN
from renderer.tracer import HostVars, Tracer
from renderer.variables import Host, Settled

# Ansible defines these for every task.
ONLY_IN_A_PLAY = ("environment", "play_hosts", "role_name", "role_names", "role_path")


@dataclass(frozen=True)
class Trial:
    """How a walk differs from the plain one."""

    # without names the user's variables that are taken away.
    without: frozenset[str] = frozenset()
    # facts picks a set of placeholders.
    facts: int = 0


class Inventory:
    """What Ansible's inventory and the request say of the hosts."""

    def __init__(self, request: Mapping[str, Any], manager: Any, tracer: Tracer):
        self.manager, self.given = manager, request.get("facts") or {}
        # alike holds, for each host that is walked, those with the same variables.
        self.alike: dict[str, list[str]] = {
            entry["host"]: entry.get("alike") or [] for entry in request["hosts"]
        }
        self.leaders = {h: first for first, rest in self.alike.items() for h in rest}
        self.groups: dict[str, list[str]] = manager._inventory.get_groups_dict()
        self.positions = {name: i for i, name in enumerate(self.groups["all"])}
        self.extra = dict(manager.extra_vars)
        self.shared = {
            "ansible_managed": constants.DEFAULT_MANAGED_STR,
            "hostvars": HostVars(tracer, self.groups["all"]),
            "vars": tracer.variables,
            **dict.fromkeys(ONLY_IN_A_PLAY, Settled([], frozenset({UNKNOWN}))),
            "playbook_dir": request["dir"] + "/playbooks",
        }
        self.variables = cache(self.read_variables)

    def read_variables(self, name: str, which: int) -> dict[str, Any]:
        host = self.manager._inventory.get_host(name)
        own = self.manager.get_vars(host=host, include_hostvars=False)
        facts = placeholders.facts(name, self.positions[name], which)
        gathered = {k: Settled(v, frozenset({FACT})) for k, v in facts.items()}
        # A node's answers are text, whatever they look like.
        given = self.given.get(name, {})
        known = {k: Settled(Engine.as_data(v)) for k, v in given.items()}
        if "ansible_distribution" in known:
            bare = {k.removeprefix("ansible_"): v.value for k, v in known.items()}
            known["ansible_facts"] = Settled(facts["ansible_facts"] | bare)
        return {**own, **self.shared, **gathered, **known}


class Cluster:
    def __init__(self, inventory: Inventory, tracer: Tracer, trial: Trial) -> None:
        self.inventory, self.tracer, self.trial = inventory, tracer, trial
        self.host = cache(self.make_host)
        self.extra = self.left_of(inventory.extra)

    def left_of(self, variables: Mapping[str, Any]) -> Mapping[str, Any]:
        without = self.trial.without
        if not without:
            return variables
        return {k: v for k, v in variables.items() if k not in without}

    def make_host(self, name: str) -> Host:
        def variables() -> Mapping[str, Any]:
            return self.left_of(self.inventory.variables(name, self.trial.facts))

        leader = self.inventory.leaders.get(name)
        return Host(name, self.extra, variables, self.host(leader) if leader else None)

    def members(self, pattern: str) -> list[str]:
        """Return the hosts of a play, whose pattern is groups with an optional [0]."""
        found: dict[str, None] = {}
        for group, first in re.findall(r"([\w-]+)(\[0\])?", pattern):
            joined = (
                h for h in self.inventory.alike if group in self.host(h).joined_groups
            )
            names = [*self.inventory.groups.get(group, []), *joined]
            found |= dict.fromkeys(names[:1] if first else names)
        return list(found)
