"""Evaluates variables as the user or a role's defaults give them, whatever a task makes of them later."""

from __future__ import annotations

import json
import re
from typing import Any

from renderer.checkout import Checkout
from renderer.cluster import Cluster
from renderer.placeholders import MARKS
from renderer.tracer import (
    Trace,
    Tracer,
    is_template,
    looks_like_template,
    needs_evaluation,
)
from renderer.variables import MISSING, Scope, Settled, leaves

UNDEFINED = re.compile(r"'(\w+)' is undefined")


class Values:
    def __init__(self, checkout: Checkout, cluster: Cluster, tracer: Tracer) -> None:
        self.checkout, self.cluster, self.tracer = checkout, cluster, tracer
        self.local = {
            **checkout.role("kubespray_defaults").variables,
            "ansible_search_path": [str(checkout.root / "playbooks")],
        }

    def written(self, host: str, name: str) -> Any:
        return self.cluster.host(host).own(name)

    def evaluate(self, host: str, name: str) -> tuple[Any, Trace]:
        """The value is the exception where there is one."""
        defaults, raw = self.checkout.defaults, self.written(host, name)
        self.tracer.host_named = self.cluster.host
        scope = Scope(self.cluster.host(host), {}, self.local, defaults)
        with self.tracer.within(scope) as trace:
            try:
                value = self.tracer.template(defaults[name] if raw is MISSING else raw)
            except Exception as error:  # noqa: BLE001 - the caller asks what it was
                value = error
        return value, trace

    def undefined_in(self, host: str, name: str) -> str | None:
        """Return the undefined name that one of the user's variables spells."""
        value, trace = self.evaluate(host, name)
        if not isinstance(value, Exception) or trace.sources & MARKS:
            return None
        text = str(list(leaves(self.written(host, name))))
        names = UNDEFINED.findall(str(value))
        return next((n for n in names if re.search(rf"\b{n}\b", text)), None)

    def report(self, personal: set[str]) -> dict[str, Any]:
        """personal names the variables in which hosts may differ and still count as alike."""
        personal = personal | {"inventory_hostname", "inventory_hostname_short"}
        shared: dict[str, dict[str, Any]] = {}
        own: dict[str, dict[str, Any]] = {}
        undefined: dict[str, dict[str, str]] = {}
        for host, alike in self.cluster.inventory.alike.items():
            for name in self.templated(host):
                value, trace = self.evaluate(host, name)
                is_own = self.written(host, name) is not MISSING
                if is_own and (missing := self.undefined_in(host, name)):
                    fault = {"host": host, "variable": name, "detail": missing}
                    undefined.setdefault(name, fault)
                reads = trace.reads.items()
                if not any(
                    n in personal or isinstance(r, Settled) for (_, n), r in reads
                ):
                    keep(shared, host, name, value, trace)
                elif is_own and not trace.sources & MARKS:
                    for each in (host, *alike):
                        value, trace = self.evaluate(each, name)
                        keep(own, each, name, value, trace)
                        if (
                            isinstance(value, Exception)
                            and not trace.sources & MARKS
                            and name in own.get(host, {})
                        ):
                            undefined.setdefault(
                                name, {"host": each, "variable": name, "detail": ""}
                            )
        return {"shared": shared, "own": own, "undefined": list(undefined.values())}

    def templated(self, host: str) -> list[str]:
        """List the user's templates, and the defaults that the walk has worked out from the user's values."""
        results, names = self.tracer.results, []
        for name in sorted({*self.tracer.written, *self.checkout.defaults}):
            raw, default = self.written(host, name), self.checkout.defaults.get(name)
            if raw is not MISSING:
                wanted = name in self.tracer.written and needs_evaluation(raw)
            else:
                earlier = results.get(default, []) if isinstance(default, str) else []
                wanted = any(trace.sources - MARKS for _, trace, _ in earlier)
            names += [name] if wanted else []
        return names


def keep(
    by_host: dict[str, Any], host: str, name: str, value: Any, trace: Trace
) -> None:
    if isinstance(value, Exception) or trace.sources & MARKS:
        return
    try:
        plain = json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):  # such as a date
        return
    if not any(map(looks_like_template, leaves(plain))):
        sources = sorted(s for s in trace.sources if s.isidentifier())
        by_host.setdefault(host, {})[name] = {"value": plain, "from": sources}


def kind_of(value: Any) -> type | None:
    """Numbers count as text. Only evaluation could tell a template's kind."""
    if value is None or value is MISSING:
        return None
    if isinstance(value, str) and is_template(value):
        return None
    return next((kind for kind in (bool, list, dict) if isinstance(value, kind)), str)
