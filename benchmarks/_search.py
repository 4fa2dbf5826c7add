"""Search for each model's best recipe with Optuna: `python -m benchmarks._search DATA`.

DATA holds the folders `fsdd` and `nmnist`. HRSNN, MRSNN and the frozen control each get the same
number of trials, from the same first guesses. A trial scores the mean accuracy on both datasets of
ridge regression on spike counts, cross-validated over the stimuli outside the test split. Between
the two rounds they learn of each other's best, and the winners are scored again on fresh seeds.
"""

import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import optuna

from lava_rsnn import Dataset, Recipe, load_dataset, train
from lava_rsnn.models.blueprint import draw_blueprint
from lava_rsnn.models.fitting import ridge_readouts
from lava_rsnn.models.unsupervised import draw_plasticity, train_unsupervised
from lava_rsnn.network.readout import Decoder
from lava_rsnn.processes import simulate

MODELS = ("hrsnn", "mrsnn", "frozen")
FOLDS = 5
TRIALS_PER_ROUND = (70, 30)
BACKPROP_TRIALS = 20
FRESH_SEEDS = (1000, 1001, 1002)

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
BACKPROP_SPACE = {
    "backprop.learning_rate": (0.1, 0.01, 0.5),
    "backprop.readout_learning_rate": (0.003, 0.0005, 0.02),
    "backprop.surrogate_width": (0.5, 0.2, 1.5),
    "backprop.rate_penalty": (0.1, 0.01, 1),
    "backprop.dropout": (0.2, 0.05, 0.6),
}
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


def share_best(searches: dict[str, optuna.Study]) -> None:
    """Queue for each model the best two networks of the others, under each of the best rules."""
    best = {
        model: [t.params for t in sorted(search.trials, key=lambda t: -t.value)[:2]]
        for model, search in searches.items()
    }
    for model, search in searches.items():
        for other in (other for other in MODELS if other != model):
            for found, rule in zip(best[other], (best["mrsnn"][0], best["hrsnn"][0]), strict=True):
                values = best["hrsnn"][0] | rule | found
                search.enqueue_trial({name: values[name] for name in [*space(model), "shape"]})


def backprop_objective(datasets: list[Dataset], trial: optuna.Trial) -> float:
    """BPRSNN sees the labels, so only the validation split can score it."""
    changes = {
        name: trial.suggest_float(name, low, high, log=True)
        for name, (_, low, high) in BACKPROP_SPACE.items()
    }
    recipe = Recipe().changed(changes)
    accuracies = [
        train("bprsnn", data, recipe, trial.number).fit.validation_accuracy for data in datasets
    ]
    trial.set_user_attr("accuracies", accuracies)
    return float(np.mean(accuracies))


def new_backprop_search() -> optuna.Study:
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=6)
    search = optuna.create_study(direction="maximize", sampler=sampler, study_name="bprsnn")
    search.enqueue_trial({name: guess for name, (guess, *_) in BACKPROP_SPACE.items()})
    return search


def main(folder: Path) -> None:
    datasets = load_datasets(folder)
    searches = {model: new_search(model) for model in MODELS}
    for round_number, n_trials in enumerate(TRIALS_PER_ROUND):
        if round_number:
            share_best(searches)
        for model, search in searches.items():
            search.optimize(partial(objective, model, datasets), n_trials)

    winners = {model: search.best_params for model, search in searches.items()}
    for name, values in ({"the first guess": {"shape": "gamma"}} | winners).items():
        print(f"The recipe of {name}:", values)
        recipe = recipe_for(values)
        for rival, data in product(MODELS, datasets):
            scores = [cross_validated(rival, recipe, data, seed, 1) for seed in FRESH_SEEDS]
            print(f"  {rival} on {data.name}: {np.mean(scores):.1%} ± {np.std(scores, ddof=1):.1%}")

    search = new_backprop_search()
    search.optimize(partial(backprop_objective, datasets), BACKPROP_TRIALS)
    print("The best for bprsnn, on the default network:", search.best_params)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
