"""Says why a task would fail. Ansible's own messages quote templates and values, which may be secret."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from renderer.blame import Fault, Investigator
from renderer.placeholders import MARKS, SECRET
from renderer.tasks import Failure, Refusal, TextAsList
from renderer.tracer import Unusable
from renderer.values import UNDEFINED, Values, kind_of
from renderer.variables import leaves

NO_ATTRIBUTE = re.compile(r"has no attribute '([^']{1,64})'")
KINDS: dict[type | None, str] = {
    bool: "a boolean",
    str: "a single value",
    list: "a list",
    dict: "a map",
}


def explain(fault: Fault, investigator: Investigator) -> dict[str, Any]:
    failure, values, checkout = (
        fault.failure,
        investigator.values,
        investigator.checkout,
    )
    value = values.written(failure.host, fault.variable)
    if isinstance(failure.error, Refusal):
        kind, detail = "refusal", ""
    elif isinstance(failure.error, TextAsList):
        kind, detail = "text-as-list", ""
    elif name := values.undefined_in(failure.host, fault.variable):
        kind, detail = "undefined", name
    elif match := UNDEFINED.search(" ".join(map(str, causes(failure.error)))):
        kind, detail = "needs", match[1]
    else:
        kind, detail = "failure", reason(failure, values)
    return {
        "host": failure.host,
        "variable": fault.variable,
        "kind": kind,
        "detail": detail,
        "task": str(failure.task.get("name", "")),
        "place": checkout.place(failure.task),
        "actual": "empty" if value is None else KINDS.get(kind_of(value), ""),
        "usual": KINDS.get(kind_of(checkout.defaults.get(fault.variable)), ""),
    }


def reason(failure: Failure, values: Values) -> str:
    chain = [e for e in causes(failure.error) if not isinstance(e, StopIteration)]
    said = " ".join(map(str, chain))
    if own := next((e for e in chain if isinstance(e, Unusable)), None):
        return str(own.message)
    if SECRET in failure.sources:
        return ""
    match = NO_ATTRIBUTE.search(said)
    text = f"it finds no {match[1]}" if match else str(chain[-1]).partition("\n")[0]
    for name in failure.sources - MARKS:
        written = values.written(failure.host, name)
        for leaf in leaves([written, values.evaluate(failure.host, name)[0]]):
            if isinstance(leaf, str) and len(leaf) > 3:
                text = text.replace(leaf.partition("\n")[0] or leaf, "…")
    return text[:160]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
