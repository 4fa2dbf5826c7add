import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import Estimate, GroupTest, Traces, compare
from lava_rsnn.report.comparison_records import csv_text
from lava_rsnn.report.verdicts import answer, group_verdict

POINTS, NOISE = np.random.default_rng(0).normal(size=(2, 30, 3))
BASE, SIMILAR, UNRELATED = (squareform(pdist(x)) for x in (POINTS, POINTS + NOISE / 5, NOISE))


@pytest.mark.parametrize(
    ("others", "headline"),
    [
        ([3 * BASE], "in the same way"),
        ([SIMILAR], "share more than chance, but are not identical"),
        ([UNRELATED], "no more in common than chance"),
        ([SIMILAR, UNRELATED], "1 of the 3 pairs of files shares more than chance"),
        ([SIMILAR, BASE], "All 3 pairs of files share more than chance (p ≤ 0.05), and 1 is"),
    ],
)
def test_the_headline_says_what_the_test_shows(others, headline):
    assert headline in answer(compare([BASE, *others]))[0]


@pytest.mark.parametrize(
    ("p_value", "smallest_p", "words"),
    [
        (0.029, 0.029, "differ by more than their seeds do"),
        (0.4, 0.029, "no evidence"),
        (0.1, 0.1, "too few seeds"),
    ],
)
def test_too_few_seeds_are_not_taken_for_no_difference(p_value, smallest_p, words):
    test = GroupTest(("a", "b"), 12, (10, 10), Estimate(2), p_value, smallest_p)
    assert words in group_verdict(test)


def test_dropped_stimuli_unequal_windows_and_a_blind_distance_are_mentioned():
    rng = np.random.default_rng(1)
    a, b = (
        Traces.from_raster(
            rng.random((n, steps, 9)) < 0.1, labels=np.arange(n) % 2, stimulus_ids=np.arange(n)
        )
        for n, steps in [(40, 50), (30, 60)]
    )
    text = " ".join(answer(compare({"a": a, "b": b}, permutations=0)))
    assert "Only 30 of the 40 stimuli in a" in text
    assert "from 50 to 60 ms" in text
    assert "no better than guessing" in text


def test_a_handful_of_stimuli_is_said_to_be_too_few():
    assert "only 4 stimuli" in answer(compare([BASE[:4, :4], SIMILAR[:4, :4]]))[-1]


def test_csv_marks_formulas_as_text_and_leaves_numbers():
    cells = ["=1+1", " @x", "-1+1", "+a", "\tb", "-1", -2.5]
    lines = csv_text(pd.DataFrame({"c": cells})).splitlines()[1:]
    assert lines == ['"\'=1+1"', '"\' @x"', '"\'-1+1"', '"\'+a"', '"\'\tb"', '"-1"', "-2.5"]
