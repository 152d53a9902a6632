"""Starts Ansible with the facts that kud has gathered. The files of its own caches differ between its versions."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ansible.plugins.cache.memory import CacheModule as Memory

DOCUMENTATION = """
name: kud_gathered
short_description: Keeps facts in memory, and starts with those from kud
description: KUD_GATHERED names a JSON file with the facts by host.
"""


class CacheModule(Memory):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        gathered = json.loads(Path(os.environ["KUD_GATHERED"]).read_text())
        for host, facts in (gathered or {}).items():
            self.set(host, facts)
