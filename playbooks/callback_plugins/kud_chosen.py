"""Runs only some of a playbook's plays and tasks, as if they alone had a tag.

kubespray's own tags are too wide for that: one covers a role's binaries as well as its
settings. The chosen tasks notify no handler, since kud restarts what has changed, and
can undo that.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: kud_chosen
type: notification
short_description: Runs only the chosen tasks
description: Does nothing unless KUD_CHOSEN names a file with a list of places, each as PATH:LINE.
"""


def place_of(data: Any) -> str:
    if hasattr(data, "ansible_pos"):  # before ansible-core 2.19
        return f"{data.ansible_pos[0]}:{data.ansible_pos[1]}"
    from ansible._internal._datatag._tags import Origin

    origin = Origin.get_required_tag(data)
    return f"{origin.path}:{origin.line_num}"


def run_only(places: set[str]) -> None:
    load = Play.load

    def is_chosen(place: str) -> bool:
        path, _, line = place.rpartition(":")
        return f"{os.path.realpath(path)}:{line}" in places

    def load_play(data: Any, *args: Any, **options: Any) -> Any:
        """Loading the roles of the other plays would take seconds."""
        if not is_chosen(place_of(data)):
            data = {"name": "", "hosts": "all:!all", "gather_facts": False}
        return load(data, *args, **options)

    def evaluate_tags(task: Any, *_: Any, **__: Any) -> bool:
        task.notify = None
        return is_chosen(task.get_path())

    Play.load, Task.evaluate_tags = staticmethod(load_play), evaluate_tags


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "kud_chosen"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True  # it needs no events
        if file := os.environ.pop("KUD_CHOSEN", None):
            run_only(set(json.loads(Path(file).read_text())))
