"""The stages that turn anyone's file into `Traces`: units, trials, window, labels and weights."""
