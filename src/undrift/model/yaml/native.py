"""ryaml's parser, without the rest of its package.

`import ryaml` also imports all of PyYAML, only to derive its exceptions from PyYAML's. That is a
tenth of a small run. So its compiled module is imported alone, and imports the rest if it raises.
"""

import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

_NAME = "ryaml._ryaml"

if _NAME not in sys.modules:
    _package = importlib.util.find_spec("ryaml")
    assert _package
    _spec = importlib.machinery.PathFinder.find_spec(_NAME, _package.submodule_search_locations)
    assert _spec
    assert _spec.loader
    sys.modules[_NAME] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_NAME])

# Parses one document by PyYAML's rules. Raises ValueError.
loads: Callable[[str], Any] = sys.modules[_NAME].loads
