import subprocess
import sys
from importlib import invalidate_caches

import pytest
import torch

from lava_rsnn.study.identity import object_fingerprint

SCRIPT = """
import dataclasses, numpy as np
from lava_rsnn import Model, TorchModel
from lava_rsnn.study.identity import object_fingerprint

RATE, KINDS = 0.1, {"a", "b", "c"}

def helper(x, steps=3):
    return helper(x * RATE, steps - 1) if steps in {1, 2, 3} else [np.exp(x) for _ in KINDS]

@dataclasses.dataclass
class Mine(Model):
    table: np.ndarray

    @property
    def size(self):
        return 4

    def fit(self, task):
        super().fit(task)
        return helper(self.size)

print(object_fingerprint([Mine(np.arange(3)), TorchModel(Mine)]))
"""


def fingerprint(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def original():
    return fingerprint(SCRIPT)


def test_comments_and_other_code_do_not_change_it(original):
    assert fingerprint("# A comment\nUNUSED = 3\n" + SCRIPT) == original


@pytest.mark.parametrize(
    ("old", "new"),
    [("0.1", "0.2"), ("np.exp", "np.log"), ("return 4", "return 5"), ("arange(3)", "arange(4)")],
)
def test_a_change_to_anything_that_the_model_uses_does(original, old, new):
    assert fingerprint(SCRIPT.replace(old, new)) != original


def of_cell(source):
    """As a notebook defines `model`."""
    scope = {"__name__": "__main__", "torch": torch}
    exec(source, scope)
    return object_fingerprint(scope["model"])


@pytest.mark.parametrize(
    "source",
    [
        "import functools\n@functools.cache\ndef rate(): return 1\nmodel = lambda task: rate()",
        "import numba\n@numba.njit\ndef rate(): return 1\nmodel = lambda task: rate()",
        "@torch.no_grad()\ndef model(task): return 1",
        "import functools\nmodel = functools.partial(lambda task, rate: rate, rate=1)",
        "from snntorch import surrogate\nmodel = surrogate.fast_sigmoid(slope=1)",
        "model = torch.full((), 1, dtype=torch.bfloat16)",
        "model = torch.jit.CompilationUnit('def f(x): return x + 1\\n').f",
        "import pydantic\nclass Own(pydantic.BaseModel):\n  rate: int = 1\nmodel = Own()",
        "import enum\nclass Kind(enum.Enum):\n  A = 1\nmodel = lambda task: Kind.A",
    ],
)
def test_it_is_steady_and_sees_an_edit_behind_any_wrapper(source):
    if "snntorch" in source:
        pytest.importorskip("snntorch")
    assert of_cell(source) == of_cell(source) != of_cell(source.replace("1", "2", 1))


def test_neither_a_docstring_nor_a_global_with_an_attributes_name_counts():
    cell = "circuit = {0}\ndef model(task):\n  'Version {0}.'\n  return task.circuit"
    assert of_cell(cell.format(1)) == of_cell(cell.format(2))


def test_an_open_file_is_neither_in_the_way_nor_harmed(tmp_path):
    with (tmp_path / "log").open("w") as log:
        before = object_fingerprint(lambda task: log)
        log.write("more")
        assert object_fingerprint(lambda task: log) == before


@pytest.mark.parametrize(
    "cell",
    [
        "import rules\nmodel = lambda task: rules.rule()",
        "from rules import rule as model",
        "def model(task):\n  from rules import rule\n  return rule()",
    ],
)
def test_the_users_modules_are_followed_through_their_imports(cell, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "rules.py").write_text("import rates\ndef rule(): return rates.RATE")
    found = []
    for text in ("RATE = 1", "# A comment.\nRATE = 1", "RATE = 2"):
        (tmp_path / "rates.py").write_text(text)
        invalidate_caches()
        found.append(of_cell(cell))
        del sys.modules["rules"], sys.modules["rates"]
    assert found[0] == found[1] != found[2]


def test_functions_that_all_refer_to_one_another_are_each_read_once():
    functions = [f"f{n} = lambda: [{', '.join(f'f{k}' for k in range(n))}]" for n in range(150)]
    cell = "\n".join(functions) + "\nmodel = f149"
    assert of_cell(cell) != of_cell(cell.replace("[]", "[1]"))
