"""Train a network, export it to Loihi 2's integers, and run it on Lava's bit-accurate models."""

from pathlib import Path

import numpy as np
import tomli

from lava_rsnn import Recipe, export_loihi, load_dataset, train

# The study file's networks use nothing that the chip lacks. This one is smaller, to be quick.
study = tomli.loads(Path(__file__).with_name("loihi.toml").read_text())
recipe = Recipe.parse({table: study[table] for table in ("network", "stdp")})
digits = load_dataset("digits")
network = train("hrsnn", digits, recipe.changed({"network.neurons": 200})).network

fit = export_loihi(network, digits, classes=2, check=0)
print(f"Floating point: {fit.accuracy.floating_point:.1%}")
print(f"Fixed point: {fit.accuracy.refitted:.1%}, on an estimated {fit.cores} cores")

stimuli = digits.spikes[digits.test[:3]]
on_lava = fit.network.run(stimuli, on="lava")
assert np.array_equal(on_lava.to_raster(), fit.network.run(stimuli).to_raster())
print(f"All {on_lava.totals.sum():,} spikes on Lava match the integer reference.")
