"""Settles the tasks that need no node in Ansible's main process, without a fork.

Two in three of kubespray's tasks are skipped, and a quarter of the rest only set
or check variables. The worker costs several times what such a task does.
"""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any

from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: kud_skips
type: notification
short_description: Settles tasks without a worker
description: Does nothing unless KUD_SKIPS is set.
"""

NEED_NO_NODE = {
    "assert",
    "debug",
    "group_by",
    "include_role",
    "include_tasks",
    "set_fact",
}
# A task that costs more for one host is left to the workers, which run side by side.
MOST_CPU_SECONDS = 0.25


class NeedsWorker(BaseException):
    """The task has work to do. No handler of Ansible's catches this."""


class Attempt:
    """Ansible's own executor, run on copies of what a worker was given."""

    def __init__(self, worker: Any) -> None:
        self._worker = worker
        self._task = worker._task.copy(exclude_parent=True, exclude_tasks=True)
        self._task._parent = worker._task._parent
        self._reports: list[tuple[str, Any]] = []
        self._result: dict[str, Any] = {}

    def send_callback(self, name: str, result: Any) -> None:
        """Holds a loop's reports back, since a worker may yet start over."""
        self._reports.append((name, result))

    def run(self) -> None:
        worker = self._worker
        self._result = TaskExecutor(
            worker._host,
            self._task,
            worker._task_vars.copy(),
            worker._play_context.copy(),
            None,
            worker._loader,
            worker._shared_loader_obj,
            self,
            worker._variable_manager,
        ).run()

    def is_skipped(self) -> bool:
        """Runs up to where the task would act."""

        def stop(*_: Any, **__: Any) -> None:
            raise NeedsWorker

        # The executor's first step after a condition that holds.
        validate, Task.post_validate = Task.post_validate, stop
        with contextlib.suppress(NeedsWorker):
            self.run()
        Task.post_validate = validate
        return bool(self._result.get("skipped"))

    def report(self) -> None:
        queue, host = self._worker._final_q, self._worker._host.name
        for name, item in self._reports:
            queue.send_callback(name, item)
        fields = self._task.dump_attrs()
        queue.send_task_result(host, self._task._uuid, self._result, task_fields=fields)


def settle(worker: Any) -> bool:
    """Does the worker's job, unless that takes a node or a wait."""
    task = worker._task
    waits = task.until or task.retries or task.timeout
    if task.action.removeprefix("ansible.builtin.") in NEED_NO_NODE and not waits:
        (attempt := Attempt(worker)).run()
    elif not task.when or not (attempt := Attempt(worker)).is_skipped():
        return False
    attempt.report()
    return True


def settle_without_fork() -> None:
    fork = WorkerProcess.start
    costly: set[str] = set()

    def start(worker: Any) -> None:
        began, task = time.thread_time(), worker._task._uuid
        if task in costly or not settle(worker):
            fork(worker)
        if time.thread_time() - began > MOST_CPU_SECONDS:
            costly.add(task)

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
            settle_without_fork()
