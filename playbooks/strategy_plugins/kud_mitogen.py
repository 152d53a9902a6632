"""Mitogen's linear strategy, from the folder that KUD_MITOGEN names."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

sys.path.insert(0, os.environ["KUD_MITOGEN"])

# Mitogen would pin its processes to the first cores, however busy those are.
affinity: Any = import_module("ansible_mitogen.affinity")
affinity.policy = affinity.Policy()

# For a module of a collection, each worker would read every collection's metadata, to
# put their folders on sys.path. Ansible's own finder imports them without that.
planner: Any = import_module("ansible_mitogen.planner")
planner._load_collections = lambda _invocation: None


def without_stall(
    _name: str, path: str, source: bytes, is_package: bool
) -> tuple[str, bytes, bool]:
    """A command that ends between two looks of run_command costs it a second."""
    looks_again = b"elif not selector.get_map() and cmd.poll() is None:"
    mended = source.replace(looks_again, b"elif not selector.get_map():")
    return path, mended, is_package


modifiers: Any = import_module("ansible_mitogen._modifiers")
modifiers._PYTHON_MODULE_MODIFIERS["ansible.module_utils.basic"] = [without_stall]

mixin: Any = import_module("ansible_mitogen.mixins").ActionModuleMixin
execute_in_mitogen = mixin._execute_module


def may_respawn(action: Any, name: str) -> bool:
    loader = action._shared_loader_obj.module_loader
    path = loader.find_plugin(name, collection_list=action._task.collections)
    return bool(path) and b"respawn" in Path(path).read_bytes().lower()


def execute_module(
    action: Any, module_name: str | None = None, *args: Any, **kwargs: Any
) -> Any:
    """Runs a module that may respawn as plain Ansible does, over Mitogen's connection.

    apt, dnf and others start over in the system's Python when the one they run in
    lacks their bindings. That needs the files that only Ansible's own way sends.
    """
    if may_respawn(action, module_name or action._task.action):
        return super(mixin, action)._execute_module(module_name, *args, **kwargs)
    return execute_in_mitogen(action, module_name, *args, **kwargs)


mixin._execute_module = execute_module
# Only Ansible's own way calls these two, and Mitogen's versions raise an error.
mixin._is_pipelining_enabled = lambda _self, _style, wrap_async=False: not wrap_async
del mixin._configure_module

transport: Any = import_module("ansible_mitogen.transport_config")
discover_for_host = transport.run_interpreter_discovery_if_necessary


def discover(
    mode: str, candidates: Any, task_vars: Any, action: Any, rediscover_python: bool
) -> Any:
    """Gives a delegated task its delegate's Python, where Mitogen takes its host's."""
    delegate = action._connection.delegate_to_hostname
    delegated = task_vars.get("ansible_delegated_vars", {}).get(delegate)
    python = discover_for_host(
        mode, candidates, delegated or task_vars, action, rediscover_python
    )
    if delegated and not action._task.delegate_facts:
        action._discovered_interpreter_key = None  # it is no fact of the task's host
    return python


transport.run_interpreter_discovery_if_necessary = discover

linear = import_module("ansible_mitogen.plugins.strategy.mitogen_linear")
StrategyModule = linear.StrategyModule
