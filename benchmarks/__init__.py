"""lava-rsnn beside its peers: `python -m benchmarks [STAGE ...] [--quick]`.

A stage is a module here with a generator `comparisons(quick)` of `harness.Comparison`.
"""
