import io
import sys

import pandas as pd
import pytest
from rich.console import Console

from lava_rsnn import load_dataset
from lava_rsnn.analysis import InputError
from lava_rsnn.cli import main, terminal


def test_text_is_never_markup_or_a_control_code(capsys):
    text = "<script> =1+1 [/red] :smile: \x1b[2J"
    terminal.say(text)
    terminal.print_table(pd.DataFrame({text: [text]}), text)
    assert capsys.readouterr().out.count("<script> =1+1 [/red] :smile: \\x1b[2J") == 4


def test_a_piped_table_is_not_wrapped(capsys):
    terminal.print_table(pd.DataFrame({"name": ["x" * 150]}))
    assert "x" * 150 in capsys.readouterr().out


def test_progress_in_a_log_is_plain_lines_on_stderr(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "LOG_EVERY_S", -1)
    assert list(terminal.track("ab", "Letters", 2)) == ["a", "b"]
    assert capsys.readouterr() == ("", "Letters...\nLetters: 1 of 2\nLetters: 2 of 2\n")


def test_progress_bars_nest_and_then_leave_the_terminal(monkeypatch):
    monkeypatch.setattr(terminal, "_stderr", Console(file=io.StringIO(), force_terminal=True))
    items = [a + b for a in terminal.track("ab", "Outer", 2) for b in terminal.track("c", "In", 1)]
    assert items == ["ac", "bc"]
    assert not terminal._bars.live.is_started


def test_an_option_is_called_a_flag_only_while_a_command_runs(monkeypatch, capsys, tmp_path):
    arguments = ["study", "--dataset", "speech", "--out", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["lava-rsnn", *arguments])
    with pytest.raises(SystemExit):
        main()
    assert "Speech needs --data" in capsys.readouterr().err
    with pytest.raises(InputError, match="Speech needs `path`"):
        load_dataset("speech")


def test_an_export_names_the_flag_for_its_data(monkeypatch, capsys, tmp_path, make_network):
    make_network().save(tmp_path / "network.h5")
    arguments = [str(tmp_path / "network.h5"), "--target", "loihi2", "--dataset", "speech"]
    monkeypatch.setattr(sys, "argv", ["lava-rsnn", "export", *arguments])
    with pytest.raises(SystemExit):
        main()
    assert "Speech needs --data" in capsys.readouterr().err
