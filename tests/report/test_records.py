import pandas as pd

from lava_rsnn.report.comparison_records import csv_text


def test_csv_marks_formulas_as_text_and_leaves_numbers():
    cells = ["=1+1", " @x", "-1+1", "+a", "\tb", "-1", -2.5]
    lines = csv_text(pd.DataFrame({"c": cells})).splitlines()[1:]
    assert lines == ['"\'=1+1"', '"\' @x"', '"\'-1+1"', '"\'+a"', '"\'\tb"', '"-1"', "-2.5"]
