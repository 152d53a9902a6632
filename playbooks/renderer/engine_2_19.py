"""The templates of ansible-core 2.19, behind the methods of engine_2_17.

Ansible evaluates the items of a list or map when they are used. The tracer does so at once, since it keeps
results. An item that fails is one of Ansible's markers then, which fails only what uses it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from ansible._internal._datatag._tags import Origin, TrustedAsTemplate
from ansible._internal._task import TaskContext
from ansible._internal._templating import _jinja_bits, _jinja_plugins
from ansible._internal._templating._engine import TemplateEngine, TemplateOptions
from ansible._internal._templating._jinja_common import JinjaCallContext, Marker
from ansible._internal._templating._lazy_containers import _AnsibleLazyTemplateMixin
from ansible._internal._templating._utils import LazyOptions, Omit, TemplateContext
from ansible.module_utils._internal._datatag import AnsibleTagHelper
from ansible.parsing.vault import EncryptedString
from ansible.template import trust_as_template
from jinja2 import FileSystemLoader
from jinja2.utils import missing
from renderer.compiled import Compiler

if TYPE_CHECKING:
    from renderer.tracer import Tracer

OF_A_FILE = TemplateOptions(escape_backslashes=False)


class Context(_jinja_bits.AnsibleContext):  # type: ignore[misc]
    """Ansible takes no other mapping than its own for the variables."""

    def resolve_or_missing(self, key: str) -> Any:
        value = super().resolve_or_missing(key)
        # A variable beats a function of its name, such as namespace.
        if value is self.environment.globals.get(key, missing):
            return self.environment.variables.get(key, value)
        return value


class Environment(Compiler, _jinja_bits.AnsibleEnvironment):  # type: ignore[misc]
    context_class = Context

    def escapes_backslashes(self) -> bool:
        return bool(_jinja_bits._TemplateCompileContext.current().escape_backslashes)


class Engine(TemplateEngine):  # type: ignore[misc]
    Encrypted = EncryptedString
    UNABLE = ""
    ITEMS_SEE_EACH_OTHER = True

    def __init__(self, tracer: Tracer) -> None:
        super().__init__(tracer.loader, tracer.variables)
        self.tracer = tracer
        self._environment: Any = Environment(loader=FileSystemLoader(self.basedir))
        self._environment.variables = tracer.variables
        for name, fixed in {"lookup": {}, "query": {"wantlist": True}}.items():
            function = _jinja_plugins._DirectCall.mark(partial(self.look_up, fixed))
            self._environment.globals[name] = function
        self._environment.globals["q"] = self._environment.globals["query"]

    @staticmethod
    def load(loader: Any, path: str) -> Any:
        return loader.load_from_file(
            path, cache="none", unsafe=True, trusted_as_template=True
        )

    @staticmethod
    def position(task: Any) -> tuple[str | None, int]:
        origin = Origin.get_tag(task)
        return (origin.path, origin.line_num) if origin else (None, 0)

    @staticmethod
    def is_data(value: Any) -> bool:
        return isinstance(value, str) and not TrustedAsTemplate.is_tagged_on(value)

    @staticmethod
    def as_data(value: Any) -> Any:
        return value  # only what is marked is a template

    as_template = staticmethod(trust_as_template)
    decrypt = staticmethod(str)

    @classmethod
    def plain(cls, value: Any) -> Any:
        if isinstance(value, _AnsibleLazyTemplateMixin):
            value = value._non_lazy_copy()
        if isinstance(value, dict):
            return {cls.plain(key): cls.plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [cls.plain(item) for item in value]
        return AnsibleTagHelper.untag(value)

    @classmethod
    def finish(cls, value: Any) -> Any:
        if isinstance(value, Marker):
            raise value._as_exception()
        if isinstance(value, dict):
            return {k: cls.finish(v) for k, v in value.items() if v is not Omit}
        if isinstance(value, list):
            return [cls.finish(item) for item in value if item is not Omit]
        return None if value is Omit else value

    def within_template(self) -> ExitStack:
        """There, Ansible returns a marker where it would raise."""
        stack, options = ExitStack(), TemplateOptions.DEFAULT
        stack.enter_context(
            TemplateContext(template_value="", templar=self, options=options)
        )
        stack.enter_context(JinjaCallContext(accept_lazy_markers=True))
        return stack

    def offer(self, raw: Any, of_host: bool) -> Any:
        value = self.tracer.value_of(raw)
        if not isinstance(value, dict | list):
            return value
        return _AnsibleLazyTemplateMixin._try_create(value, LazyOptions.SKIP_TEMPLATES)

    def evaluate(
        self, text: str, options: TemplateOptions = TemplateOptions.DEFAULT
    ) -> Any:
        with self.within_template():
            return self.plain(self.template(text, options=options))

    def evaluate_file(self, text: str) -> str:
        result = self.finish(self.evaluate(trust_as_template(text), OF_A_FILE))
        return "" if result is None else str(result)

    def fact(self, value: Any) -> Any:
        return value

    def loop_with(self, plugin: str, terms: Any, action: str) -> list[Any]:
        with self.within_template(), TaskContext(SimpleNamespace(action=action)):
            terms = self.offer(terms, of_host=False)
            items = _jinja_plugins._invoke_lookup(
                plugin_name=plugin,
                lookup_terms=terms if isinstance(terms, list) else [terms],
                lookup_kwargs={"wantlist": True},
                invoked_as_with=True,
            )
            return list(self.finish(self.plain(items)))

    def look_up(
        self, fixed: dict[str, Any], name: str, /, *terms: Any, **options: Any
    ) -> Any:
        result = self.tracer.answer_lookup(name, terms, options | fixed)
        if result is None:
            return _jinja_plugins._lookup(name, *terms, **options | fixed)
        return result

    def copy(self) -> Engine:
        return self  # a lookup gets a copy, which would lack the environment

    def _compile_template(
        self, template: str, options: TemplateOptions
    ) -> Callable[[Mapping[str, Any]], Any]:
        compiled = super()._compile_template(template, options)
        return lambda _: compiled({})
