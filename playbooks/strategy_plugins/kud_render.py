"""Has the package renderer answer a render.Request, and runs no task."""

from __future__ import annotations

import gc
import json
import sys
from pathlib import Path
from typing import Any

from ansible.plugins.strategy import StrategyBase
from ansible.release import __version__ as ansible_version

DOCUMENTATION = """
name: kud_render
short_description: Renders kubespray's templates for kud
description: Reads the file that the extra variable kud_render names, and writes a report in its place.
"""

# The renderer extends private parts of Ansible.
VERIFIED = ("2.17.", "2.18.", "2.19.")


class StrategyModule(StrategyBase):  # type: ignore[misc]
    def run(self, iterator: Any, play_context: Any) -> int:
        exchange = Path(self._variable_manager.extra_vars["kud_render"])
        report: dict[str, Any] = {"unable": "ansible-core is " + ansible_version}
        if ansible_version.startswith(VERIFIED):
            sys.path.insert(0, str(Path(__file__).parent.parent))
            from renderer.report import answer

            request = json.loads(exchange.read_text())
            report = answer(request, self._loader, self._variable_manager)
        exchange.write_text(json.dumps(report))
        gc.freeze()  # or Python would take the walk apart, object by object, as it exits
        return int(self._tqm.RUN_OK)
