"""The parts of a study: its settings, jobs, measurements, verdicts and files."""
