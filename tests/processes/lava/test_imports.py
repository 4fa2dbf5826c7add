import subprocess
import sys
from pathlib import Path

import pytest

from lava_rsnn.processes import LAVA_INSTALL


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=90)


def test_stock_lava_imports_first_and_after_a_start_method_was_chosen():
    hook = Path(__file__).parents[3] / "lava_rsnn.pth"
    done = python(f"""
import multiprocessing, site, sys
site.addpackage({str(hook.parent)!r}, {hook.name!r}, set())
assert "lava_rsnn" not in sys.modules
multiprocessing.set_start_method("spawn")
multiprocessing.Lock()
from lava.proc.lif.process import LIF
print(LIF(shape=(2,)).v.shape, multiprocessing.get_start_method())
""")
    assert done.stdout == "(2,) fork\n", done.stderr


def test_slayer_imports_without_the_vision_libraries():
    done = python("""
import sys
sys.modules.update(cv2=None, torchvision=None)
from lava_rsnn.processes import import_slayer
print(import_slayer().block.cuba.Dense.__name__)
""")
    assert done.stdout == "Dense\n", done.stderr


def test_slayer_imports_quietly_with_the_vision_libraries():
    pytest.importorskip("cv2")
    pytest.importorskip("torchvision")
    done = python("from lava_rsnn.processes import import_slayer; import_slayer()")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_without_lava_the_remedy_is_named():
    done = python("""
import sys
sys.modules["lava"] = None
from lava_rsnn.network.backends import load_backend
from lava_rsnn import processes
for attempt in (lambda: load_backend("lava"), lambda: processes.HeterogeneousLIF):
    try:
        attempt()
    except Exception as error:
        print(processes.has_lava(), error)
""")
    assert done.stdout.count("False") == done.stdout.count(LAVA_INSTALL) == 2, done.stderr
