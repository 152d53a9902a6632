"""Picks the way to this Ansible's templates. ansible-core 2.19 has replaced all of the earlier one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ansible.release import __version__ as ansible_version

if TYPE_CHECKING or ansible_version.startswith(("2.17.", "2.18.")):
    from renderer.engine_2_17 import Engine
else:
    from renderer.engine_2_19 import Engine

__all__ = ["Engine"]
