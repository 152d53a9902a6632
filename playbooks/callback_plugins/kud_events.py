"""Reports a playbook's progress to kud, as JSON lines on an inherited descriptor."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: kud_events
type: notification
short_description: Reports progress to kud
description: Writes JSON lines to the descriptor that KUD_EVENT_FD names.
"""

LONGEST_MESSAGE = 2000
# ansible-core 2.19 puts these before the cause.
PREAMBLE = re.compile(r"^((Task|Module|Action) failed: )+")


def tail(text: str) -> str:
    """Cut between words: kud could not mask half of a secret."""
    if len(text) <= LONGEST_MESSAGE:
        return text
    return " ".join(["...", *text[-LONGEST_MESSAGE:].split(None, 1)[1:]])


def describe(result: dict[str, Any]) -> str:
    """Say why a task failed. Its arguments stay out: no_log does not hide them."""
    if "censored" in result:
        return "the task hides its output (no_log)"
    for item in result.get("results") or []:
        if isinstance(item, dict) and (item.get("failed") or item.get("unreachable")):
            return describe(item)
    output = result.get("stderr") or result.get("module_stderr") or ""
    if not str(output).strip() or str(output).startswith("Shared connection to"):
        output = result.get("stdout") or result.get("module_stdout") or ""
    url = f"({result['url']})" if result.get("url") else ""
    message = PREAMBLE.sub("", str(result.get("msg") or ""))
    parts = [f"{message} {url}", str(output)]
    return "\n".join(tail(part.strip()) for part in parts if part.strip())


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "kud_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that a nested Ansible stays silent.
        descriptor = os.environ.pop("KUD_EVENT_FD", None)
        self.disabled = descriptor is None
        self._gates = json.loads(os.environ.pop("KUD_GATES", "{}"))
        if descriptor is not None:
            os.set_inheritable(int(descriptor), False)
            self._events = os.fdopen(int(descriptor), "w", buffering=1)

    def _emit(self, event: str, **fields: Any) -> None:
        self._events.write(json.dumps({"event": event, **fields}, default=str) + "\n")

    def _emit_failure(self, result: Any) -> None:
        self._emit(
            "failed",
            host=result._host.get_name(),
            name=result._task.get_name(),
            message=describe(result._result),
        )

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._emit("play", name=play.get_name())
        if gate := self._gates.get(play.get_name()):
            os.read(gate, 1)  # until kud closes it

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._emit("task", name=task.get_name())

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self._emit("task", name=task.get_name())

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._emit("host-started", host=host.get_name())

    def v2_runner_on_ok(self, result: Any) -> None:
        self._emit("host-ended", host=result._host.get_name())

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.v2_runner_on_ok(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if ignore_errors:
            self.v2_runner_on_ok(result)
        else:
            self._emit_failure(result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._emit_failure(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._emit(
            "stats",
            hosts={host: stats.summarize(host) for host in stats.processed},
            reports={
                host: data["kud_report"]
                for host, data in stats.custom.items()
                if "kud_report" in data
            },
        )
