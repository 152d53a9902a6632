"""Compiles each template once. Kubespray's own stay compiled in kud's cache, as that is half of the work."""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import CodeType

import jinja2
from ansible.release import __version__ as ansible_version
from jinja2 import nodes

# A template's text, the two options that a file's header may change, and escapes_backslashes.
Key = tuple[str, bool, bool, bool]


class Cache:
    """One that is missing, damaged or read-only costs only time."""

    def __init__(self, folder: str) -> None:
        compiler = f"{sys.version} {jinja2.__version__} {ansible_version}".encode()
        name = hashlib.sha256(compiler + Path(__file__).read_bytes()).hexdigest()[:12]
        self.path = Path(folder, name)
        self.stored: dict[Key, CodeType] = {}
        with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
            self.stored = dict(marshal.loads(self.path.read_bytes()))
        self.new: dict[Key, CodeType] = {}

    def save(self, is_kubesprays: Callable[[str], bool]) -> None:
        """The user's own templates stay out, since they may hold secrets."""
        if added := {k: code for k, code in self.new.items() if is_kubesprays(k[0])}:
            with contextlib.suppress(OSError):
                self.path.parent.mkdir(exist_ok=True)
                descriptor, temporary = tempfile.mkstemp(dir=self.path.parent)
                with open(descriptor, "wb") as file:
                    marshal.dump(self.stored | added, file)
                os.replace(temporary, self.path)


class Compiler(jinja2.Environment):
    """Goes before Ansible's environment. It passes all that a template loops over through the filter kud_items."""

    codes: Cache
    templates: dict[Key, jinja2.Template]

    def escapes_backslashes(self) -> bool:
        """Report whether the lexer does, for the template at hand."""
        return False

    def from_string(self, source: str) -> jinja2.Template:  # type: ignore[override]
        options = self.trim_blocks, self.lstrip_blocks, self.escapes_backslashes()
        key = ("".join(source), *options)
        if key not in self.templates:
            code = self.codes.stored.get(key)
            if code is None:
                code = self.codes.new[key] = self.compile(self.watched_tree(source))
            self.templates[key] = self.template_class.from_code(
                self, code, self.make_globals(None)
            )
        return self.templates[key]

    def watched_tree(self, source: str) -> nodes.Template:
        tree: nodes.Template = self.parse(source)
        if "for " in source or "join" in source:
            for node in list(tree.find_all((nodes.For, nodes.Filter))):
                if isinstance(node, nodes.For):
                    node.iter = self.watched(node.iter)
                elif (
                    isinstance(node, nodes.Filter) and node.name == "join" and node.node
                ):
                    node.node = self.watched(node.node)
        return tree

    def watched(self, items: nodes.Node) -> nodes.Expr:
        call = nodes.Filter(items, "kud_items", [], [], None, None)
        call.set_lineno(items.lineno).set_environment(self)
        return call
