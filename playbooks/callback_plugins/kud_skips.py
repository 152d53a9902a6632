"""Settles a task whose `when` is false in Ansible's main process, without a fork.

Two in three of kubespray's tasks are skipped, and the worker costs ten times
what the condition does. Whatever is not plainly false still goes to a worker.
"""

from __future__ import annotations

import os
from typing import Any

from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: kud_skips
type: notification
short_description: Skips tasks without a worker
description: Does nothing unless KUD_SKIPS is set.
"""


class NeedsWorker(BaseException):
    """The task has work to do. No handler of Ansible's catches this."""


class Outbox:
    """Holds a loop's reports back until all of its items are known to be skipped."""

    def __init__(self) -> None:
        self.reports: list[tuple[str, Any]] = []

    def send_callback(self, name: str, result: Any) -> None:
        self.reports.append((name, result))


def settle(worker: Any, outbox: Outbox) -> dict[str, Any]:
    """Run Ansible's own executor, on copies, up to where it would act."""
    task = worker._task.copy(exclude_parent=True, exclude_tasks=True)
    task._parent = worker._task._parent
    result: dict[str, Any] = TaskExecutor(
        worker._host,
        task,
        worker._task_vars.copy(),
        worker._play_context.copy(),
        None,
        worker._loader,
        worker._shared_loader_obj,
        outbox,
        worker._variable_manager,
    ).run()
    if not result.get("skipped"):
        raise NeedsWorker  # an include, or an error for the worker to report
    return result


def skip_without_fork() -> None:
    fork, validate = WorkerProcess.start, Task.post_validate

    def stop(*_: Any, **__: Any) -> None:
        raise NeedsWorker

    def start(worker: Any) -> None:
        outbox, queue, task = Outbox(), worker._final_q, worker._task
        # The executor's first step after a condition that holds.
        Task.post_validate = stop
        try:
            result = settle(worker, outbox) if task.when else None
        except NeedsWorker:
            result = None
        finally:
            Task.post_validate = validate
        if result is None:
            fork(worker)
            return
        for name, item in outbox.reports:
            queue.send_callback(name, item)
        queue.send_task_result(
            worker._host.name, task._uuid, result, task_fields=task.dump_attrs()
        )

    WorkerProcess.start = start


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "kud_skips"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True  # it needs no events
        if os.environ.pop("KUD_SKIPS", None):
            skip_without_fork()
