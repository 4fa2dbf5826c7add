"""Search for each model's best recipe with Optuna: `python -m benchmarks._search DATA [TRIALS]`.

DATA holds the folders `fsdd` and `nmnist`. HRSNN, MRSNN and the frozen control each get the same
number of trials, from the same first guesses. A trial scores the mean accuracy on both datasets of
ridge regression on spike counts, cross-validated over the stimuli outside the test split.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import optuna

from lava_rsnn import Dataset, Recipe, load_dataset
from lava_rsnn.processes import simulate
from lava_rsnn.readout import Decoder
from lava_rsnn.training.blueprint import draw_blueprint
from lava_rsnn.training.fitting import ridge_readouts
from lava_rsnn.training.unsupervised import draw_plasticity, train_unsupervised

MODELS = ("hrsnn", "mrsnn", "frozen")
FOLDS = 5

# Each setting's first guess, and the range that is searched on a logarithmic scale.
NETWORK_SPACE = {
    "network.tau_membrane_ms.mean": (10, 2, 40),
    "network.tau_membrane_ms.cv": (0.25, 0.1, 1.5),
    "network.tau_synapse_ms.mean": (10, 2, 40),
    "network.tau_synapse_ms.cv": (0.05, 0.05, 1.5),
    "network.input_share": (0.2, 0.03, 0.6),
    "network.reach": (3, 0.05, 3),
    "network.currents.e_to_e": (0.1, 0.03, 1.5),
    "network.target_rate_hz": (15, 6, 30),
    "inhibition": (0.2, 0.05, 2),
    "group_size": (20, 1, 50),
}
STDP_SPACE = {
    "network.initial_weight": (0.1, 0.03, 0.4),
    "stdp.tau_plus_ms.mean": (20, 3, 60),
    "stdp.tau_minus_ms.mean": (20, 3, 60),
    "stdp.eta_plus.mean": (0.01, 0.0005, 0.05),
    "depression": (0.2, 0.03, 3),
}
HETEROGENEITY_SPACE = {"synapse_cv": (0.5, 0.2, 2)}
SECOND_GUESS = {"network.reach": 0.15, "network.tau_synapse_ms.cv": 0.7}


def space(model: str) -> dict[str, tuple[float, float, float]]:
    learning = {} if model == "frozen" else STDP_SPACE
    return NETWORK_SPACE | learning | (HETEROGENEITY_SPACE if model == "hrsnn" else {})


def recipe_for(values: dict) -> Recipe:
    """The recipe of a trial. What its model does not search takes the first guess."""
    values = {name: guess for name, (guess, *_) in space("hrsnn").items()} | values
    changes = {name: value for name, value in values.items() if "." in name} | {
        "network.currents.i_to_e": -values["inhibition"],
        "network.group_size": round(values["group_size"]),
        "network.tau_membrane_ms.shape": values["shape"],
        "network.tau_synapse_ms.shape": values["shape"],
        "stdp.eta_minus.mean": values["depression"] * values["stdp.eta_plus.mean"],
    }
    for name in ("tau_plus_ms", "tau_minus_ms", "eta_plus", "eta_minus"):
        changes |= {f"stdp.{name}.cv": values["synapse_cv"], f"stdp.{name}.shape": values["shape"]}
    return Recipe().changed(changes)


def cross_validated(model: str, recipe: Recipe, dataset: Dataset, seed: int, windows: int) -> float:
    blueprint = draw_blueprint(recipe, dataset, seed)
    rule = None if model == "frozen" else draw_plasticity(blueprint, recipe, model == "hrsnn", seed)
    circuit = train_unsupervised(
        blueprint.circuit, rule, dataset.spikes[dataset.train], recipe, seed
    )
    known = np.union1d(dataset.train, dataset.validation)
    states = Decoder(windows, blueprint.read).states(
        dataset.spikes[known], partial(simulate, circuit)
    )
    classes, fold = dataset.classes[known], np.arange(len(known)) % FOLDS
    accuracies = [
        [
            readout.accuracy(states[fold == k], classes[fold == k])
            for readout in ridge_readouts(
                states[fold != k], classes[fold != k], (1, 0.3, 0.1, 0.01)
            )
        ]
        for k in range(FOLDS)
    ]
    return float(np.mean(accuracies, axis=0).max())


def objective(model: str, datasets: list[Dataset], trial: optuna.Trial) -> float:
    for name, (_, low, high) in space(model).items():
        trial.suggest_float(name, low, high, log=True)
    trial.suggest_categorical("shape", ["gamma", "lognormal"])
    recipe = recipe_for(trial.params)
    accuracies = [cross_validated(model, recipe, data, trial.number, 1) for data in datasets]
    trial.set_user_attr("accuracies", accuracies)
    return float(np.mean(accuracies))


def new_search(model: str) -> optuna.Study:
    sampler = optuna.samplers.TPESampler(seed=0, multivariate=True)
    search = optuna.create_study(direction="maximize", sampler=sampler, study_name=model)
    guess = {name: guess for name, (guess, *_) in space(model).items()} | {"shape": "gamma"}
    search.enqueue_trial(guess)
    search.enqueue_trial(guess | SECOND_GUESS)
    return search


def load_datasets(folder: Path) -> list[Dataset]:
    return [
        load_dataset("fsdd", path=folder / "fsdd"),
        load_dataset("nmnist", path=folder / "nmnist", test_share=0.2),
    ]


if __name__ == "__main__":
    datasets = load_datasets(Path(sys.argv[1]))
    for model in MODELS:
        search = new_search(model)
        search.optimize(
            partial(objective, model, datasets), int(sys.argv[2]) if sys.argv[2:] else 70
        )
        print(model, search.best_value, search.best_params)
