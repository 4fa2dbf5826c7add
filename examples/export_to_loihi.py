"""Train a network, export it to Loihi 2's integers, and run it on Lava's bit-accurate models."""

import numpy as np

from lava_rsnn import Recipe, export_loihi, load_dataset, train

digits = load_dataset("digits")
smaller = Recipe().changed({"network.neurons": 200})  # The default network, but quicker.
network = train("hrsnn", digits, smaller).network

fit = export_loihi(network, digits, classes=2, check=0)
print(f"Floating point: {fit.accuracy.floating_point:.1%}")
print(f"Fixed point: {fit.accuracy.refitted:.1%}, on an estimated {fit.cores} cores")

stimuli = digits.spikes[digits.test[:3]]
on_lava = fit.network.run(stimuli, on="lava")
assert np.array_equal(on_lava.to_raster(), fit.network.run(stimuli).to_raster())
print(f"All {on_lava.totals.sum():,} spikes on Lava match the integer reference.")
