"""Finds the names that a task may read, in branches that a walk does not take too."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from renderer.checkout import as_list
from renderer.variables import Scope, leaves

# One map describes every download, and each task that reads it wants one entry.
DOWNLOADS = "downloads"
NOT_FOLLOWED = {DOWNLOADS, "hostvars", "vars", "groups"}

EXPRESSION = re.compile(r"\{[{%].*?[}%]\}", re.DOTALL)
# What follows a full stop is an attribute, unless it is of another host's variables.
NAME = re.compile(r"(?:(?<=\]\.)|(?<![\w.]))[A-Za-z_]\w*")
CONDITIONS = ("when", "until", "failed_when", "changed_when")
INNER = ("block", "rescue", "always", "roles", "tasks", "pre_tasks", "post_tasks")


@cache
def in_template(text: str) -> frozenset[str]:
    return frozenset(NAME.findall(" ".join(EXPRESSION.findall(text))))


def in_value(value: Any) -> set[str]:
    texts = (leaf for leaf in leaves(value) if isinstance(leaf, str) and "{" in leaf)
    return {name for text in texts for name in in_template(text)}


def in_task(task: Mapping[str, Any]) -> set[str]:
    """Its vars count only where they are used, and the tasks within it count for themselves."""
    left_out = (*INNER, "vars", "name")
    names = in_value([v for key, v in task.items() if key not in left_out])
    for key in CONDITIONS:
        names.update(NAME.findall(" ".join(map(str, as_list(task.get(key))))))
    return names


def followed(names: Iterable[str], scope: Scope) -> set[str]:
    """Add the names that the values of these spell, and so on."""
    found = set(names)
    ahead = list(found - NOT_FOLLOWED)
    while ahead:
        new = in_value(scope.raw(ahead.pop())) - found
        found |= new
        ahead += new - NOT_FOLLOWED
    return found
