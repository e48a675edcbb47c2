"""What is put off to keep the start short still works when its turn comes."""

import importlib
import pkgutil
import re
import subprocess
import sys

import pytest

import undrift
from undrift.cli.tuning import with_large_stack
from undrift.model.regex import _Uncompiled, regex


def loaded_by(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_every_deferred_pattern_compiles():
    names = [module.name for module in pkgutil.walk_packages(undrift.__path__, "undrift.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    deferred = [v for m in modules for v in vars(m).values() if isinstance(v, _Uncompiled)]
    assert len(deferred) > 50
    assert all(pattern.groups >= 0 for pattern in deferred)


def test_a_deferred_pattern_keeps_its_flags():
    assert regex("a", re.IGNORECASE).sub("b", "Aa") == "bb"


def test_plain_yaml_needs_no_pyyaml_and_a_fault_is_still_explained():
    code = """
import sys
from undrift.model.errors import InputError
from undrift.model.yaml.reader import read_one
print(read_one("a: [b]", "good"), "yaml" in sys.modules)
try:
    read_one("a: [b", "bad")
except InputError as error:
    print(str(error).partition(":")[0])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "{'a': ['b']} False\nbad\n"


def test_a_daemon_with_no_guard_loads_no_certificate_library():
    loaded = loaded_by("undrift.cli.watch", "undrift.daemon.daemon")
    assert "undrift.daemon.daemon" in loaded
    assert "cryptography" not in loaded


def test_applications_are_listed_before_the_check_and_the_renderers_are_loaded():
    loaded = loaded_by("undrift.cli.diff", "undrift.sources.argocd.loading", "undrift.cluster.api")
    assert "urllib3" in loaded
    assert not loaded & {"undrift.compare.findings", "undrift.fetch", "undrift.render"}


def test_a_function_with_a_large_stack_behaves_as_before():
    @with_large_stack
    def divide(dividend, divisor=2):
        return dividend / divisor

    assert divide(6) == 3
    with pytest.raises(ZeroDivisionError):
        divide(6, divisor=0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these policies")
@pytest.mark.parametrize(("before", "after"), [("OTHER", "BATCH"), ("IDLE", "IDLE")])
def test_a_scheduling_policy_that_the_user_chose_is_kept(before, after):
    code = f"""
import os
from undrift.cli.tuning import favour_throughput
os.sched_setscheduler(0, os.SCHED_{before}, os.sched_param(0))
favour_throughput()
print(os.sched_getscheduler(0) == os.SCHED_{after})
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
