import pytest

from lava_rsnn.analysis import InputError
from lava_rsnn.analysis.comparison.design import design_of


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("runs/a.h5 runs/b.csv", ("a", "b")),
        ("a.h5 a.csv", ("a.h5", "a.csv")),
        ("x/spikes.h5 y/spikes.h5", ("x/spikes", "y/spikes")),
        ("a.h5 ./a.h5", ("a", "a (2)")),
    ],
)
def test_names_are_short_and_distinct(paths, names):
    assert design_of(paths.split()).names == names


@pytest.mark.parametrize(
    ("paths", "groups", "seeds"),
    [
        ("h/a.h5 h/b.h5 m/a.h5 m/b.h5", tuple("hhmm"), None),
        ("h/seed0.h5 h/seed1.h5 m/seed0.h5 m/seed1.h5", tuple("hhmm"), (0, 1, 0, 1)),
        ("h_seed0.h5 h_seed1.h5 m_seed2.h5 m_seed3.h5", tuple("hhmm"), (0, 1, 2, 3)),
        ("seed-0/h.h5 seed-0/m.h5 seed-1/h.h5 seed-1/m.h5", tuple("hmhm"), (0, 0, 1, 1)),
        ("h/seed0.h5 h/seed1.h5 h/seed2.h5", None, None),
        ("h/a.h5 m/a.h5", None, None),
        ("a.h5 b.h5 c.h5 d.h5", None, None),
    ],
)
def test_groups_and_seeds_come_from_the_paths(paths, groups, seeds):
    design = design_of(paths.split())
    assert (design.groups, design.seeds) == (groups, seeds)


def test_a_lone_file_beside_two_groups_leaves_them_groups():
    design = design_of(["h/a.h5", "h/b.h5", "m/a.h5", "m/b.h5", "input.h5"])
    assert design.tested == [("h", "m")]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": "a,a,b"}, "4 files, but 3 groups"),
        ({"groups": "a,a,a,a"}, "two groups of at least two files"),
        ({"groups": "a,a,a,b"}, "two groups of at least two files"),
        ({"seeds": [0, 1, 0, 1]}, "two groups of at least two files"),
        ({"groups": "a,a,b,b", "seeds": [0, 0, 1, 2]}, "same seed"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        design_of(["a.h5", "b.h5", "c.h5", "d.h5"], **given)
