"""Keeps what Ansible's short-lived workers would each work out again.

Ansible forks a worker for every task on every host, and compiles every Jinja
expression each time that it meets one. This keeps the compiled code, and hands
it from the workers to the main process, whose later forks inherit it. Every
expression is still evaluated. It also keeps each filter and test that it has
found, and the cleaned copies of a host's facts until any fact changes.
"""

from __future__ import annotations

import contextlib
import functools
import marshal
import os
import struct
import tempfile
import zlib
from collections.abc import Callable
from types import CodeType
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import filter_loader, test_loader

DOCUMENTATION = """
name: kud_warm
type: notification
short_description: Keeps compiled templates across workers
description: Does nothing unless KUD_WARM is set.
"""

HEADER = struct.Struct("II")  # a record's length and CRC
LONGEST = 1 << 24
MOST_COPIES = 256  # four for each host, of some 200 kB each
# All that Jinja's compiler reads of an environment, beside its class.
SYNTAX = (
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "line_statement_prefix",
    "line_comment_prefix",
    "trim_blocks",
    "lstrip_blocks",
    "newline_sequence",
    "keep_trailing_newline",
    "autoescape",
)


class SharedCode:
    """Compiled templates, with a nameless file through which forks share them."""

    def __init__(self) -> None:
        self.known: dict[tuple[str, ...], CodeType] = {}
        self._file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._read = 0

    def add(self, key: tuple[str, ...], code: CodeType) -> None:
        self.known[key] = code
        # Ansible takes an error here for text that is no template, so none may escape.
        with contextlib.suppress(OSError, ValueError):
            record = marshal.dumps((key, code))
            self._file.write(HEADER.pack(len(record), zlib.crc32(record)) + record)

    def catch_up(self) -> None:
        file = self._file.fileno()
        while len(header := os.pread(file, HEADER.size, self._read)) == HEADER.size:
            length, crc = HEADER.unpack(header)
            record = os.pread(file, min(length, LONGEST), self._read + HEADER.size)
            if zlib.crc32(record) != crc:  # still being written, or cut by a full disk
                return
            key, code = marshal.loads(record)
            self.known[key] = code
            self._read += HEADER.size + length


def keep_compiled(shared: SharedCode) -> None:
    from ansible.template import AnsibleEnvironment
    from jinja2 import nodes

    filters_and_tests: Any = nodes._FilterTestCommon
    compile_anew, fold = AnsibleEnvironment.compile, filters_and_tests.as_const
    folded = []

    # Jinja runs a filter on constants while it compiles, even one like `60 | random`.
    def note_folding(node: Any, *args: Any, **kwargs: Any) -> Any:
        value = fold(node, *args, **kwargs)
        folded.append(True)
        return value

    def compile_once(env: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or not isinstance(source, str):
            return compile_anew(env, source, *args, **kwargs)
        syntax = [getattr(env, name) for name in SYNTAX]
        key = (
            type(env).__name__,
            repr((syntax, list(env.extensions))),
            "".join(source),
        )
        code = shared.known.get(key)
        if code is None:
            folded.clear()
            code = compile_anew(env, source)
            if not folded:
                shared.add(key, code)
        return code

    filters_and_tests.as_const = note_folding
    AnsibleEnvironment.compile = compile_once


def keep_found(loader: Any) -> None:
    """Ansible lists a collection's folder whenever a template names a filter."""
    find = loader.get

    # A role may bring a folder of its own.
    @functools.cache
    def find_among(name: str, _folders: int) -> Any:
        return find(name)

    loader.get = lambda name: find_among(name, len(loader._extra_dirs))


def keep_facts() -> None:
    from ansible.vars import manager
    from ansible.vars.fact_cache import FactCache

    # The argument is kept beside its result, so that no other object gets its id.
    copies: dict[tuple[str, int], tuple[Any, Any]] = {}

    def copy_once(name: str) -> Callable[[Any], Any]:
        copy = getattr(manager, name)

        def kept(facts: Any) -> Any:
            key = name, id(facts)
            if key in copies:
                return copies[key][1]
            result = copy(facts)
            if facts and len(copies) < MOST_COPIES:
                copies[key] = facts, result
            return result

        return kept

    def forgetting(change: Callable[..., None]) -> Callable[..., None]:
        def changed(*args: Any) -> None:
            copies.clear()
            change(*args)

        return changed

    for name in ("wrap_var", "namespace_facts", "clean_facts"):
        setattr(manager, name, copy_once(name))
    for name in ("__setitem__", "__delitem__", "flush"):
        setattr(FactCache, name, forgetting(getattr(FactCache, name)))


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "kud_warm"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = not os.environ.pop("KUD_WARM", None)
        if not self.disabled:
            self._code = SharedCode()
            keep_compiled(self._code)
            keep_found(filter_loader)
            keep_found(test_loader)
            keep_facts()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        # Otherwise each worker imports all filters and tests. A name of Jinja's own
        # makes the loaders go through them all.
        for loader, name in ((filter_loader, "length"), (test_loader, "defined")):
            with contextlib.suppress(KeyError, AnsibleError):
                loader.get(name)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._code.catch_up()
