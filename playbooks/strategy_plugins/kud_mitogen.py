"""Mitogen's linear strategy, from the folder that KUD_MITOGEN names."""

import os
import sys
from importlib import import_module
from typing import Any

sys.path.insert(0, os.environ["KUD_MITOGEN"])

# Mitogen would pin its processes to the first cores, however busy those are.
affinity: Any = import_module("ansible_mitogen.affinity")
affinity.policy = affinity.Policy()

linear = import_module("ansible_mitogen.plugins.strategy.mitogen_linear")
StrategyModule = linear.StrategyModule
