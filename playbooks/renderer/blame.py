"""Finds the user's variable behind a failure, by walking the playbook again without each suspect."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from renderer.checkout import Checkout
from renderer.cluster import Cluster, Inventory, Trial
from renderer.flow import Flow
from renderer.placeholders import FACT, MARKS, UNKNOWN
from renderer.tasks import Failure, Refusal, Tasks, TextAsList
from renderer.tracer import Tracer, is_same, needs_evaluation
from renderer.values import Values, kind_of
from renderer.variables import MISSING, Sources
from renderer.walk import Walk

# Each suspect costs a walk.
MOST_SUSPECTS = 48
MOST_FAULTS = 20


@dataclass(frozen=True)
class Fault:
    failure: Failure
    variable: str


@dataclass(frozen=True)
class Outcome:
    cluster: Cluster
    tasks: Tasks


class Investigator:
    def __init__(
        self,
        checkout: Checkout,
        inventory: Inventory,
        tracer: Tracer,
        playbook: str,
        flow: Flow | None,
    ) -> None:
        self.checkout, self.inventory, self.tracer = checkout, inventory, tracer
        self.playbook, self.flow = playbook, flow
        self.walk: Callable[[Trial], Outcome] = cache(self.walk_anew)
        self.values = Values(checkout, self.walk(Trial()).cluster, tracer)

    def walk_anew(self, trial: Trial) -> Outcome:
        cluster = Cluster(self.inventory, self.tracer, trial)
        tasks = Tasks(
            self.checkout, self.tracer, self.flow if trial == Trial() else None
        )
        self.tracer.host_named = cluster.host
        Walk(self.checkout, cluster, tasks).playbook(self.playbook)
        return Outcome(cluster, tasks)

    def faults(self) -> tuple[list[Fault], Trial]:
        """Return one for each variable, and the trial that is without them all."""
        trial, faults = Trial(), list[Fault]()
        cleared: set[tuple[str, int]] = set()
        while len(faults) < MOST_FAULTS:
            failures = self.walk(trial).tasks.failures
            failure = next((f for f in failures if f.key() not in cleared), None)
            if failure is None:
                break
            if variable := self.culprit(failure, trial):
                faults.append(Fault(failure, variable))
                trial = Trial(trial.without | {variable})
            else:
                cleared.add(failure.key())
        return faults, trial

    def culprit(self, failure: Failure, trial: Trial) -> str | None:
        host, marks = failure.host, (failure.sources | failure.conditions) & MARKS
        if isinstance(failure.error, Refusal) and (
            FACT in failure.sources or UNKNOWN in marks
        ):
            return None
        suspects = self.suspects(host, failure.sources)
        if UNKNOWN in marks:
            # A placeholder may be what failed, so only a value that is wrong in itself counts.
            suspects = [name for name in suspects if self.is_misshapen(host, name)]
        elif not isinstance(failure.error, TextAsList):
            suspects += self.suspects(host, failure.conditions - failure.sources)
        if not suspects or (
            FACT in marks and not self.recurs(failure, replace(trial, facts=1))
        ):
            return None
        for name in suspects[:MOST_SUSPECTS]:
            again = self.recurs(failure, Trial(trial.without | {name}))
            # A second wrong value may hide behind the first.
            if not again or (
                self.is_misshapen(host, name) and self.differs(again, failure, name)
            ):
                return name
        return None

    def differs(self, again: Failure, failure: Failure, name: str) -> bool:
        others = self.suspects(again.host, again.sources)
        return any(
            other != name and self.is_misshapen(again.host, other) for other in others
        ) and str(again.error) != str(failure.error)

    def recurs(self, failure: Failure, trial: Trial) -> Failure | None:
        failures = self.walk(trial).tasks.failures
        return next((f for f in failures if f.key() == failure.key()), None)

    def suspects(self, host: str, sources: Sources) -> list[str]:
        """Return the user's variables that differ from their defaults, the most doubtful first."""

        def innocence(name: str) -> tuple[int, ...]:
            value = self.values.written(host, name)
            shape = kind_of(value)
            return (
                value is not None,
                not self.is_misshapen(host, name),
                shape is bool,
                shape not in (dict, list),
            )

        defaults = self.checkout.defaults
        changed = (
            name
            for name in sorted(sources - MARKS)
            if not is_same(self.values.written(host, name), defaults.get(name, MISSING))
        )
        return sorted(changed, key=innocence)

    def is_misshapen(self, host: str, name: str) -> bool:
        """Report whether a value is null, of another kind than its default, or names what is not defined."""
        value, default = (
            self.values.written(host, name),
            self.checkout.defaults.get(name),
        )
        if value is None or (
            needs_evaluation(value) and self.values.undefined_in(host, name)
        ):
            return True
        kinds = {kind_of(value), kind_of(default)}
        return len(kinds) > 1 and None not in kinds and not kinds <= {str, bool}
