import subprocess
import sys
from pathlib import Path

import pytest

from lava_rsnn.processes import LAVA_INSTALL

ROOT = str(Path(__file__).parents[3])
WITH_HOOK = f"import site, sys; site.addpackage({ROOT!r}, 'lava_rsnn.pth', set())"


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=90)


def test_lava_imports_first_and_runs_while_the_chosen_start_method_is_kept():
    done = python(f"""
{WITH_HOOK}
import multiprocessing
assert "lava_rsnn" not in sys.modules
multiprocessing.set_start_method("spawn")
multiprocessing.Lock()
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2SimCfg
from lava.proc.lif.process import LIF
from lava_rsnn.processes import HeterogeneousLIF
for neurons in LIF(shape=(1,), bias_mant=1), HeterogeneousLIF(shape=(1,), bias=0.5):
    neurons.run(RunSteps(3), Loihi2SimCfg())
    print(neurons.v.get().round(2), multiprocessing.get_start_method())
    neurons.stop()
""")
    assert done.stdout == "[3.] spawn\n[0.13] spawn\n", done.stderr


def test_the_import_hooks_take_the_keywords_of_any_finder():
    done = python(f"""
{WITH_HOOK}
hook = sys.meta_path[0]
print(hook.find_spec("lava", path=None), hook.find_spec(fullname="json", target=None))
print(sys.meta_path[0] is hook, sys.meta_path[0].find_spec("json"))
""")
    assert done.stdout == "None None\nFalse None\n", done.stderr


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
