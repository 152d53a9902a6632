"""Ansible's unarchive, with an archive on the node decompressed only once.

The module reads an archive three times: to list it, to compare it and to extract it.
"""

from __future__ import annotations

import shlex
from typing import Any

from ansible.plugins.action.unarchive import ActionModule as Unarchive


class ActionModule(Unarchive):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: Any = None) -> Any:
        args, shell = self._task.args, self._connection._shell
        source = str(args.get("src"))
        if args.get("remote_src") is True and source.endswith((".gz", ".tgz")):
            # Ansible's own action removes the folder.
            tar = shell.join_path(shell.tmpdir or self._make_tmp_path(), "plain.tar")
            script = 'gzip -dc <"$0" >"$1" || { rm -f "$1"; exit 1; }'
            command = shlex.join(["sh", "-c", script, source, tar])
            # After a failure, such as a full disk, the module meets the archive itself.
            if self._low_level_execute_command(command)["rc"] == 0:
                args["src"] = tar
        return super().run(tmp, task_vars)
