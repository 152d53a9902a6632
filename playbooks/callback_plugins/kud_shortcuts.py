"""Amends some tasks just before they run, since kud knows more of the hosts than they do."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: kud_shortcuts
type: notification
short_description: Amends the named tasks
description: KUD_SHORTCUTS holds JSON with each task's amendment, by the task's name.
"""


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "kud_shortcuts"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._amendments = json.loads(os.environ.pop("KUD_SHORTCUTS", "{}"))
        self.disabled = not self._amendments

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        for keyword, value in self._amendments.get(task.get_name(), {}).items():
            if keyword == "args":
                task.args = task.args | value
            elif keyword not in ("when", "environment"):
                setattr(task, keyword, value)
            elif value not in (present := getattr(task, keyword) or []):
                setattr(task, keyword, [*present, value])
