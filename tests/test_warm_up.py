"""The fits that compile every kernel while the window is idle."""

import os
import subprocess
import sys

from ransac_explorer import warm_up

# In a fresh process, a kernel has a signature only if these very fits called it.
UNUSED_KERNELS = """
import importlib, pkgutil, ransac_explorer
from ransac_explorer import warm_up
warm_up.warm_up()
assert not warm_up.is_needed()
kernels = [
    item
    for module in pkgutil.walk_packages(ransac_explorer.__path__, "ransac_explorer.")
    if ".gui" not in module.name
    for item in vars(importlib.import_module(module.name)).values()
    if hasattr(item, "py_func") and not item.targetoptions.get("no_cpython_wrapper")
]
used = [item for item in kernels if item.signatures]
assert used
for item in used:  # what a kernel calls is compiled with it, and is not loaded when it is
    callees = (item.py_func.__globals__.get(name) for name in item.py_func.__code__.co_names)
    used += [callee for callee in callees if hasattr(callee, "py_func") and callee not in used]
print(*{f"{item.__module__}.{item.__name__}" for item in kernels if item not in used})
"""


def test_every_kernel_is_reached():
    """When this fails, add a small fit that uses the new kernel to `warm_up.py`."""
    assert subprocess.check_output([sys.executable, "-c", UNUSED_KERNELS], text=True).split() == []


def test_it_is_needed_again_after_an_update_but_never_without_a_cache(tmp_path, monkeypatch):
    (source := tmp_path / "warm_up.py").touch()
    monkeypatch.setattr(warm_up, "__file__", str(source))
    monkeypatch.setattr(warm_up, "cache_folder", lambda function: tmp_path)
    monkeypatch.setattr(warm_up, "KINDS", ())
    assert warm_up.is_needed()
    warm_up.warm_up()
    assert not warm_up.is_needed()
    os.utime(source, (0, 0))
    assert warm_up.is_needed()
    monkeypatch.setattr(warm_up, "cache_folder", lambda function: None)
    assert not warm_up.is_needed()
