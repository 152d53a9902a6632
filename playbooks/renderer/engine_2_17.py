"""The templates of ansible-core 2.17 and 2.18, whose Templar comes back to the tracer for each variable's value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ansible import constants
from ansible.executor.task_executor import remove_omit
from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode
from ansible.plugins.loader import lookup_loader
from ansible.template import AnsibleEnvironment, Templar
from ansible.utils.listify import listify_lookup_plugin_terms
from ansible.utils.unsafe_proxy import wrap_var
from renderer.compiled import Compiler

if TYPE_CHECKING:
    from renderer.tracer import Tracer

TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Environment(Compiler, AnsibleEnvironment):  # type: ignore[misc]
    pass


class Engine(Templar):  # type: ignore[misc]
    Encrypted = AnsibleVaultEncryptedUnicode
    # UNABLE is set where Ansible would render otherwise than kubespray expects.
    UNABLE = "ANSIBLE_JINJA2_NATIVE is set" if constants.DEFAULT_JINJA2_NATIVE else ""
    # ITEMS_SEE_EACH_OTHER is set where an item of a map or list may be made of another.
    ITEMS_SEE_EACH_OTHER = False

    def __init__(self, tracer: Tracer) -> None:
        super().__init__(tracer.loader, tracer.variables)
        self.tracer = tracer
        self.environment.__class__ = Environment
        self.environment.optimized = False

    @staticmethod
    def load(loader: Any, path: str) -> Any:
        return loader.load_from_file(path, cache="none", unsafe=True)

    @staticmethod
    def position(task: Any) -> tuple[str | None, int]:
        file, line, _ = getattr(task, "ansible_pos", (None, 0, 0))
        return file, line

    @staticmethod
    def is_data(value: Any) -> bool:
        """Report whether a value stays as it is, whatever it looks like."""
        return hasattr(value, "__UNSAFE__")

    @staticmethod
    def as_data(value: Any) -> Any:
        return wrap_var(value)

    @staticmethod
    def as_template(text: str) -> str:
        return text

    @staticmethod
    def decrypt(value: Any) -> str:
        return str(value.data)

    @staticmethod
    def plain(value: Any) -> Any:
        """Return what needs no evaluation as the tracer keeps it."""
        return value

    @staticmethod
    def finish(value: Any) -> Any:
        """Return a value that the tracer keeps as a task would get it."""
        return value

    def offer(self, raw: Any, of_host: bool) -> Any:
        """Return a variable as a template is to be given it."""
        return self.template(raw, fail_on_undefined=False) if of_host else raw

    def evaluate(self, text: str) -> Any:
        return super().template(text)

    def evaluate_file(self, text: str) -> str:
        return str(self.do_template(text, escape_backslashes=False))

    def fact(self, value: Any) -> Any:
        """Return what set_fact makes of a value."""
        value = remove_omit({"": value}, self.tracer.scope.raw("omit")).get("")
        return TRUTHS.get(value.lower(), value) if isinstance(value, str) else value

    def loop_with(self, plugin: str, terms: Any, action: str) -> list[Any]:
        strict = plugin != "first_found"
        terms = listify_lookup_plugin_terms(terms, self, fail_on_undefined=strict)
        lookup = lookup_loader.get(plugin, loader=self._loader, templar=self)
        lookup._subdir = "vars" if action == "include_vars" else "files"
        return list(
            lookup.run(terms, variables=self.available_variables, wantlist=True)
        )

    def template(self, variable: Any, *args: Any, **options: Any) -> Any:
        is_loose = args or options.get("fail_on_undefined") is False
        if is_loose and self.tracer.may_hold_templates(variable):
            return super().template(variable, *args, **options)
        return self.tracer.value_of(variable)

    def _lookup(self, name: str, /, *terms: Any, **options: Any) -> Any:
        result = self.tracer.answer_lookup(name, terms, options)
        if result is None:
            return super()._lookup(name, *terms, **options)
        self.cur_context.unsafe = True
        return result
