"""The paper's Tables I and II: means of 5 repeats. It gives neither N nor a scaling for its RTD."""

ACCURACY_PERCENT = {
    "shd": {"hrsnn": 80.49, "mrsnn": 78.87, "bprsnn": 83.54},
    "cifar10dvs": {"hrsnn": 69.85, "mrsnn": 65.43, "bprsnn": 71.68},
}
RTD = {
    "shd": {("bprsnn", "mrsnn"): 113.54, ("bprsnn", "hrsnn"): 164.63, ("mrsnn", "hrsnn"): 69.47},
    "cifar10dvs": {
        ("bprsnn", "mrsnn"): 86.38,
        ("bprsnn", "hrsnn"): 103.76,
        ("mrsnn", "hrsnn"): 96.47,
    },
}
NEAR_POINTS = max(table["bprsnn"] - table["hrsnn"] for table in ACCURACY_PERCENT.values())
"""The widest gap to backpropagation that the paper calls near."""
