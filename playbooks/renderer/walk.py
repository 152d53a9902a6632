"""Goes through a playbook as Ansible would, and leaves what each task does to the class Tasks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from renderer.checkout import Checkout, Role, action_of, as_list, entry_of, params_of
from renderer.cluster import Cluster
from renderer.tasks import Tasks
from renderer.tracer import Unusable
from renderer.variables import Scope

Task = Mapping[str, Any]
# kud has its own way through a bastion.
SKIPPED_TAGS = {"bastion", "never"}


@dataclass(frozen=True)
class Place:
    """The file of a task, and the roles that have led to it, the innermost first."""

    folder: Path
    roles: tuple[Role, ...] = ()

    def variables(self) -> dict[str, Any]:
        search = [str(role.path) for role in self.roles] + [str(self.folder)]
        named = (
            {"role_path": search[0], "role_name": self.roles[0].name}
            if self.roles
            else {}
        )
        return {"ansible_search_path": search, **named}


class Walk:
    """The hosts of a play go in step, as they read each other's facts."""

    def __init__(self, checkout: Checkout, cluster: Cluster, tasks: Tasks) -> None:
        self.checkout, self.cluster, self.tasks = checkout, cluster, tasks
        # done holds the roles that have run in this play, by host and parameters.
        self.done: set[tuple[str, str, str]] = set()

    def playbook(self, name: str) -> None:
        for play in self.checkout.plays(self.checkout.root / name, {}):
            members = self.cluster.members(play["hosts"])
            hosts = [h for h in members if h in self.cluster.inventory.alike]
            if not hosts:
                continue
            entries = [entry_of(entry) for entry in play.get("roles") or []]
            names = (
                "ansible_play_hosts_all",
                "ansible_play_hosts",
                "ansible_play_batch",
            )
            local = {**dict.fromkeys(names, members), **play["vars"]}
            defaults: dict[str, Any] = {}
            for entry in entries:
                role = self.checkout.role(entry["role"])
                local |= role.variables
                defaults |= role.defaults
            place = Place(play["dir"])
            local |= place.variables()
            scopes = [Scope(self.cluster.host(h), {}, local, defaults) for h in hosts]
            scopes = [self.enter_play(play, scope) for scope in scopes]
            self.done.clear()
            self.block(play.get("pre_tasks"), place, scopes)
            for entry in entries:
                self.listed_role(entry, place, scopes)
            self.block(play.get("tasks"), place, scopes)
            self.block(play.get("post_tasks"), place, scopes)

    def enter_play(self, play: Task, scope: Scope) -> Scope:
        if flow := self.tasks.flow:
            flow.read[scope.host.name].update(play["hosts"].split(":"))
        return self.tasks.enclose(play["written"], scope, scope) or scope

    def listed_role(self, entry: Task, place: Place, scopes: list[Scope]) -> None:
        """Run an entry of a play's roles or of a role's dependencies, once."""
        role, params = self.checkout.role(entry["role"]), params_of(entry)
        wanted = []
        for scope in scopes:
            key = (scope.host.name, role.name, repr(params))
            if key not in self.done:
                scope = (
                    enter(role, scope).with_vars(entry.get("vars")).with_params(params)
                )
                chosen = self.tasks.choose(entry, scope)
                if chosen := self.tasks.enclose(entry, scope, chosen):
                    wanted.append(chosen)
                    if not chosen.doubtful:
                        self.done.add(key)
        if wanted and not is_skipped(entry):
            self.role(role, "main", place, wanted)

    def role(self, role: Role, start: str, place: Place, scopes: list[Scope]) -> None:
        place = Place(role.path / "tasks", (role, *place.roles))
        for entry in role.dependencies:
            self.listed_role(entry, place, scopes)
        for path in self.checkout.files(place.folder, start):
            self.file(path, place, scopes)

    def file(self, path: Path, place: Place, scopes: list[Scope]) -> None:
        place = replace(place, folder=path.parent)
        variables = place.variables()
        self.block(
            self.checkout.load(path), place, [s.with_vars(variables) for s in scopes]
        )

    def block(
        self, tasks: list[Task] | None, place: Place, scopes: list[Scope]
    ) -> None:
        for task in tasks or []:
            if is_skipped(task):
                continue
            action, arguments = action_of(task)
            if "block" in task or action == "import_tasks":
                self.static(task, place, scopes)
            elif action == "import_role":
                role = self.checkout.role(arguments["name"])
                # The role's variables stay in sight for the tasks that follow.
                scopes = [enter(role, scope) for scope in scopes]
                if chosen := self.chosen(task, scopes):
                    self.role(role, arguments.get("tasks_from", "main"), place, chosen)
            elif action in ("include_tasks", "include_role"):
                for scope in self.in_step(task, scopes):
                    self.include(task, place, scope)
            else:
                self.tasks.run(task, scopes)

    def chosen(self, task: Task, scopes: list[Scope]) -> list[Scope]:
        within = (scope.with_vars(task.get("vars")) for scope in scopes)
        each = (self.tasks.enclose(task, s, self.tasks.choose(task, s)) for s in within)
        return [scope for scope in each if scope]

    def static(self, task: Task, place: Place, scopes: list[Scope]) -> None:
        """Run a block or an imported file. On the hosts that pass it over, its tasks still register that."""
        chosen = self.chosen(task, scopes)
        if "rescue" in task:
            chosen = [replace(scope, tolerant=True) for scope in chosen]
        entered = {scope.host for scope in chosen}
        if passed_over := [scope for scope in scopes if scope.host not in entered]:
            inner = list(self.tasks_within(task, place))
            for scope in passed_over:
                self.tasks.pass_over(task, inner, scope)
        if chosen and "block" in task:
            self.block([*task["block"], *task.get("always", [])], place, chosen)
        elif chosen:
            self.file(self.find(action_of(task)[1], place), place, chosen)

    def tasks_within(self, task: Task, place: Place) -> Iterator[Task]:
        action, arguments = action_of(task)
        inner = [*task.get("block", []), *task.get("always", [])]
        if action == "import_tasks":
            inner = self.checkout.load(self.find(arguments, place)) or []
        yield task
        for each in inner:
            yield from self.tasks_within(each, place)

    def find(self, arguments: Any, place: Place) -> Path:
        name = arguments["file"] if isinstance(arguments, Mapping) else arguments
        for folder in (place.folder, *(role.path / "tasks" for role in place.roles)):
            if (folder / name).is_file():
                return Path(folder / name).resolve()
        raise FileNotFoundError("kubespray has no such file of tasks")

    def other_role(self, name: str, place: Place) -> Role:
        """An empty variable in a role's name can leave that of the including role."""
        role = self.checkout.role(name)
        if (
            place.roles
            and name != place.roles[0].name
            and role.path == place.roles[0].path
        ):
            raise Unusable("a role would include itself")
        return role

    def in_step(self, task: Task, scopes: list[Scope]) -> Iterator[Scope]:
        """Give all hosts an item before the next, so that they share what is worked out for it."""
        given = task.get("vars")
        loops = [self.tasks.iterations(task, s.with_params(given)) for s in scopes]
        yield from filter(None, chain.from_iterable(zip_longest(*loops)))
        for scope in scopes:
            self.tasks.enclose(task, scope, None)

    def include(self, task: Task, place: Place, scope: Scope) -> None:
        action, arguments = action_of(task)
        role, path = None, None
        with self.tasks.attempt(task, scope) as trace:
            given = self.tasks.tracer.template(arguments)
            if action == "include_role":
                role = self.other_role(given["name"], place)
            else:
                path = self.find(given, place)
        inner = scope.under(frozenset(trace.sources))
        inner = self.tasks.enclose(task, scope, inner) or inner
        if role:
            start = given.get("tasks_from", "main")
            self.role(role, start, place, [enter(role, inner)])
        elif path:
            self.file(path, place, [inner])


def enter(role: Role, scope: Scope) -> Scope:
    defaults = {**scope.defaults, **role.defaults} if role.defaults else scope.defaults
    return replace(scope.with_vars(role.variables), defaults=defaults)


def is_skipped(task: Task) -> bool:
    return not SKIPPED_TAGS.isdisjoint(map(str, as_list(task.get("tags"))))
