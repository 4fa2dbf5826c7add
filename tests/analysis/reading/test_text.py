import gzip

import numpy as np
import pytest

from lava_rsnn.analysis import InputError, read_sources, read_traces

CLEAN = "trial,neuron,time\n0,1,10.5\n0,0,20\n1,1,30\n"
EVENTS = [(0, 0, 20), (0, 1, 10.5), (1, 1, 30)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "   ").replace("\n", " \n  "),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "trial,neuron,time,unit\n0,1,.0105,s\n0,0,.02,s\n1,1,.03,s\n",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",\n,,,\n"),
        CLEAN.upper().rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        "Spike time by neuron\nneuron, time, and more\n" + CLEAN,
        "Session 4\nexported today,,\n\n" + CLEAN,
        "# trial, neuron and time of each spike\n# " + CLEAN,
        CLEAN.replace("0,0,20\n", "# a remark\ntrial,neuron,time\n0,0,20\n"),
        'Time (s),"Neuron ID",Trial\n0.0105,1,0\n2e-2,0,0\n"0.030",1.0,1\n',
        "trial neuron time [µs]\n0 1 10500\n0 0 20000\n1 1 30000\n",
        "trial,neuron,time\n1,1,10.5\n1,0,20\n2,1,30\n",
        "trial,unit,time\ncat,b,10.5\ncat,a,20\ndog,b,30\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, events, text):
    traces = read_traces(write(text))
    assert events(traces) == EVENTS
    assert (traces.n_trials, traces.n_neurons, traces.duration_ms) == (2, 2, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,0,nan\n", r"line 5 \(trial 1\), the time is 'nan'"),
        (CLEAN + "1,0,\n", r"line 5 \(trial 1\), the time is empty"),
        (CLEAN + "1,0,inf\n", "Trial 1 has a spike at inf ms"),
        (CLEAN + "1,0,-2\n", "Trial 1 has a spike at -2 ms"),
        ("trial,neuron,time\n1,0,5\n2,0,-2\n", "Trial 2 has a spike at -2 ms"),
        (CLEAN + "1,3x,2\n", "the neuron is '3x'"),
        (CLEAN + "1,0.5,2\n", "0.5 cannot number a neuron"),
        (CLEAN + "1,-1,2\n", "-1 cannot number a neuron"),
        (CLEAN + "Total,2,60.5\n", "the trial is 'Total'"),
        (CLEAN + '1,0,"1,234"\n', "'1,234', not a plain number"),
        ("trial;neuron;time\n0;0;1,234\n0;0;999\n", "'1,234', not a plain number"),
        ("trial,neuron,time\n0,0,10,5\n0,1,20,5\n", "Line 2 has more cells"),
        (CLEAN + "1,0,1,2,3,4\n", "the rows do not match"),
        ("trial,neuron,time,time\n0,0,1,2\n", "Two columns are named time"),
        ("trial,neuron,time_s,time_ms\n0,0,1,2\n", "time_s and time_ms"),
        ("trial,neuron,time\n", "no rows"),
        ("trial,cell,when\n0,0,1\n", "needs a header with the columns trial, neuron and time"),
        ("0,1,10.5\n0,2,20\n1,1,30\n1,2,35\n", "needs a header"),
        ("trial,neuron,time\n7,0,1\n8,0,1\n", "from 7 to 8.*`first_trial`"),
        (CLEAN + "900,0,1\n", "Only 3 of the trials 0 to 900"),
        ("trial,neuron,time,label\n0,0,1,a\n0,0,2,b\n", "label is 'a'.*it is 'b'"),
        ("trial,neuron,step,spike\n0,0,0,0\n0,0,1,1\n", "must be one spike"),
        ("sender\ttime_ms\tV_m\n1\t0.1\t-70\n", "must be one spike"),
        ("sender\ttime_step\ttime_offset\n1\t5\t0\n", "resolution with `dt_ms`"),
        ("timestamps population node_ids\n1 a 0\n2 b 0\n", "among a, b with `population`"),
        ("10,5 20,5\n30,5\n", "comma in a number"),
        ("1 2\n\n3\n4 5 6\n", "Line 2 is blank"),
        (",0,1\n0,0,5\n1,5,0\n", "no row or column names"),
        (CLEAN + "#DIV/0!,0,1\n", "the trial is '#DIV/0!'"),
        ("1 2\n#N/A 3\n", "Line 2 .* not a list of numbers"),
        ('0,"2,000.5"\n"2,000.5",0\n', "comma in a number"),
        ("0,1,2\n1,,3\n2,3,0\n", "Line 2 has an empty cell"),
        ("0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5", "Line 4 has 2 numbers"),
        ("[[10, 20], [30]]", "nested lists"),
        ("# nothing\n", "no numbers"),
    ],
)
def test_faulty_or_ambiguous_text_is_refused_with_its_cause(write, text, message):
    with pytest.raises(InputError, match=f"spikes.csv: .*{message}"):
        read_traces(write(text))


def test_a_row_with_only_a_trial_keeps_a_silent_last_trial_and_its_label(write):
    traces = read_traces(write("trial,neuron,time,label\n0,0,5,a\n0,0,6,\n1,,,b\n"))
    assert (traces.n_trials, traces.n_spikes, traces.labels.tolist()) == (2, 2, ["a", "b"])


def test_labels_stay_the_text_that_they_were(write):
    labels = ["<script>", "=1+1", "NA", "007", "# 5", "label", "a, b", "1.0"]
    rows = "".join(f'"{label}",{trial},0,5\n' for trial, label in enumerate(labels))
    assert read_traces(write("label,trial,neuron,time\n" + rows)).labels.tolist() == labels


def test_stimuli_are_ids_if_unique_and_labels_if_repeated(write):
    unique = read_traces(write("stimulus,neuron,time\n905,0,5\n17,0,6\n"))
    assert (unique.stimulus_ids.tolist(), unique.time_ms.tolist()) == ([905, 17], [5, 6])
    repeated = read_traces(write("trial,stimulus,neuron,time\n0,a,0,5\n1,a,0,6\n"))
    assert (repeated.stimulus_ids, repeated.labels.tolist()) == (None, ["a", "a"])


def test_interleaved_names_are_sorted_as_people_count(write, events):
    traces = read_traces(write("trial,unit,time\nt10,u10,1\nt2,u2,2\nt10,u2,3\n"))
    assert traces.stimulus_ids.tolist() == ["t2", "t10"]
    assert events(traces) == [(0, 0, 2), (1, 0, 3), (1, 1, 1)]


def test_one_population_of_a_sonata_table_is_read(write, events):
    path = write("timestamps population node_ids\n1 a 0\n2 b 3\n")
    assert events(read_traces(path, population="b")) == [(0, 3, 2)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("# spike times of each neuron\n\n20 10\n-\n30 # late\n", {}),
        ("[10, 20]\r\n[]\r\n[30]", {}),
        ("10,20\n\n-,\n\n30,\n\n", {}),
        ("10 20\n\n30\n", {"n_trials": 3}),
        ("0.01\t0.02\n-\n0.03\n", {"time_unit": "s"}),
    ],
)
def test_each_line_is_a_trial_of_one_neuron(write, events, text, options):
    assert events(read_traces(write(text), **options)) == [(0, 0, 10), (0, 0, 20), (2, 0, 30)]


def test_lines_are_neurons_when_the_recording_is_to_be_cut(write, events):
    traces = read_traces(write("10 120\n130\n"), window_ms=100)
    assert events(traces) == [(0, 0, 10), (1, 0, 20), (1, 1, 30)]


@pytest.mark.parametrize("matrix", [[[0, 2.5], [2.5, 0]], [[1, 2], [2, 0]], [[0, 2], [3, 0]]])
@pytest.mark.parametrize("separator", [",", " ", ";"])
def test_a_matrix_is_returned_as_it_is_even_if_faulty(write, matrix, separator):
    text = "\n".join(separator.join(map(str, row)) for row in matrix)
    for read in read_sources([write(text), write(np.array(matrix)), matrix]):
        assert read.tolist() == matrix


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["é", "€5", "“Größe”"])
def test_labels_survive_each_encoding(write, encoding, label):
    text = "trial,neuron,time,label\n" + f"0,0,1,{label}\n" * 50
    assert read_traces(write(text.encode(encoding))).labels.tolist() == [label]


def test_a_label_is_one_whether_composed_or_not(write):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    table = write(
        f"trial,neuron,time,label\n0,0,1,{composed}\n0,0,2,{decomposed}\n1,0,1,{decomposed}"
    )
    assert read_traces(table).labels.tolist() == [composed] * 2
    for labels in [[composed, decomposed], write(f"{composed}\n{decomposed}", "labels.txt")]:
        assert read_traces(np.ones((2, 1, 1)), labels=labels).labels.tolist() == [composed] * 2


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("10.5 1 0\n20 0 0\n30 1 1\n", "time,neuron,trial"),
        ("# by hand\n0;x;1;0,0105\n0;y;0;0,02\n1;z;1;0,03\n", "trial,-,unit,time_s"),
        ("Versuch,Zelle,Zeit\n0,1,10.5\n0,0,20\n1,1,30\n", "trial, neuron, time"),
    ],
)
def test_a_table_with_no_known_header_is_read_by_its_columns(write, events, text, columns):
    assert events(read_traces(write(text), columns=columns)) == EVENTS
    with pytest.raises(InputError, match="cells, but `columns` names 2"):
        read_traces(write(text), columns="time,neuron")


def test_a_slip_of_spelling_in_an_area_splits_no_neuron(write):
    path = write("neuron,time,area\n0,10,IT\n0,20,it\n0,30,ＩＴ.\n1,40,V4\n")
    assert read_traces(path, units="area=IT").time_ms.tolist() == [10, 20, 30]
    assert read_traces(path).n_neurons == 2


def test_a_title_is_not_taken_for_the_header_of_a_matrix(write):
    with pytest.raises(InputError, match=r"Line 1 .* not a list of numbers"):
        read_sources([write("Report,,\n0,1,2\n1,0,3\n2,3,0\n")])


def test_events_may_have_decimal_commas(write):
    trials = write("start_s;stop_s;cue\n0;0,5;0,1\n1;1,5;1,2\n", "trials.csv")
    traces = read_traces({"i": [0, 0], "t_s": [0.15, 1.25]}, intervals=trials, align="cue")
    assert (traces.time_ms.tolist(), traces.duration_ms) == ([50, 50], 300)
