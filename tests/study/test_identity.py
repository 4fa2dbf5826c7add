import subprocess
import sys

import pytest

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
