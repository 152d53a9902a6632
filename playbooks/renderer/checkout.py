"""Reads the plays, roles and tasks of a checkout. Ansible's own classes for them take seconds to load."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ansible.playbook.task import Task
from renderer.engine import Engine
from renderer.variables import leaves

KEYWORDS = {*Task.fattributes, "async", "block", "rescue", "always", "role"}


@dataclass(frozen=True, eq=False)
class Role:
    name: str
    path: Path
    # These two include those of its dependencies.
    defaults: Mapping[str, Any]
    variables: Mapping[str, Any]
    dependencies: list[Mapping[str, Any]]


class Checkout:
    def __init__(self, root: Path, loader: Any) -> None:
        self.root, self.loader = root, loader
        self.load, self.role = cache(self.read), cache(self.read_role)
        self.contents: dict[Path, Any] = {}
        # defaults holds those of every role that was read.
        self.defaults: dict[str, Any] = {}

    def read(self, path: Path) -> Any:
        content = Engine.load(self.loader, str(path))
        self.contents[path] = content
        return content

    def texts(self, templates: Iterable[Path]) -> set[str]:
        """Return all that was read of the checkout, with those of the templates that are in it."""
        root = self.root.resolve()
        within = [
            p for p in (*self.contents, *templates) if root in p.resolve().parents
        ]
        contents = [
            self.contents[p] if p in self.contents else p.read_text() for p in within
        ]
        return {leaf for leaf in leaves(contents) if isinstance(leaf, str)}

    def plays(self, path: Path, given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        for play in self.load(path):
            variables = {**given, **(play.get("vars") or {})}
            action, argument = action_of(play, exactly="import_playbook")
            if action:
                yield from self.plays(path.parent / argument, variables)
            else:
                yield {**play, "vars": variables, "dir": path.parent, "written": play}

    def files(self, folder: Path, name: str = "main") -> list[Path]:
        if (folder / name).is_dir():
            return sorted((folder / name).glob("*.y*ml"))
        names = (name + ".yml", name + ".yaml", name)
        return [folder / n for n in names if (folder / n).is_file()][:1]

    def merged(self, folder: Path) -> dict[str, Any]:
        contents = (self.load(path) or {} for path in self.files(folder))
        return {name: value for content in contents for name, value in content.items()}

    def read_role(self, name: str) -> Role:
        path = self.root / "roles" / name
        if not path.is_dir():
            raise FileNotFoundError("kubespray has no such role")
        listed = self.merged(path / "meta").get("dependencies") or []
        dependencies = [self.located(entry_of(entry), name) for entry in listed]
        defaults: dict[str, Any] = {}
        variables: dict[str, Any] = {}
        for entry in dependencies:
            defaults |= self.role(entry["role"]).defaults
            variables |= self.role(entry["role"]).variables
        defaults |= self.merged(path / "defaults")
        variables |= self.merged(path / "vars")
        self.defaults |= defaults
        return Role(name, path, defaults, variables, dependencies)

    def located(self, entry: Mapping[str, Any], dependent: str) -> Mapping[str, Any]:
        """A dependency's name may start at the folder that the dependent role is in."""
        beside = str(Path(dependent).parent / entry["role"])
        is_whole = (self.root / "roles" / entry["role"]).is_dir()
        return entry if is_whole else {**entry, "role": beside}

    def place(self, task: Any) -> str:
        """Return "" for the entry of a role, which needs none: only tasks and plays are chosen."""
        file, line = Engine.position(task)
        if not file:
            return ""
        return f"{os.path.relpath(os.path.realpath(file), self.root.resolve())}:{line}"


def entry_of(entry: Any) -> Mapping[str, Any]:
    """Give an entry in a list of roles its long form."""
    if isinstance(entry, str):
        return {"role": entry}
    return {"role": entry.get("name"), **entry}


def params_of(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name not in KEYWORDS}


def action_of(task: Mapping[str, Any], exactly: str = "") -> tuple[str, Any]:
    """Return a task's module, without its collection, and the arguments."""
    for key, arguments in task.items():
        action = key.rpartition(".")[2]
        is_module = key not in KEYWORDS and not key.startswith("with_")
        if action == exactly if exactly else is_module:
            return action, arguments
    return "", None


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list) else [value]
