"""Tune every model with equal effort: `python -m benchmarks._search speech|nmnist DATA OUT`.

Only validation accuracy is looked at. Each of HRSNN, MRSNN, BPRSNN and the frozen control has the
same number of Optuna trials over the network and its own rule, from the same first guess. Each
model's best recipes are scored again on fresh seeds, and then every model on each winner's network.
The recipe that all share is the geometric mean of the four winners, which favours none of them.

OUT keeps the trials, so a search that is stopped goes on where it was. It also gets the winners, in
a file like those of `benchmarks/tuned/`.
"""

import json
import sys
from pathlib import Path

import numpy as np
import optuna
from scipy.stats import gmean

from lava_rsnn import Dataset, Recipe, load_dataset, train

MODELS = ("frozen", "hrsnn", "mrsnn", "bprsnn")
TRIALS, FINALISTS, FRESH_SEEDS = 40, 3, (1000, 1001)
DATA_SETTINGS = {"speech": {}, "nmnist": {"test_share": 0.2, "validation_share": 0.25}}
FIXED = {"network.recurrent_share": 0.05, "backprop.epochs": 30, "backprop.patience": 6}

# Each setting's first guess, and the range that is searched on a logarithmic scale.
NETWORK_SPACE = {
    "network.tau_membrane_ms.mean": (15, 8, 30),
    "network.tau_synapse_ms.mean": (16, 8, 30),
    "network.input_share": (0.3, 0.15, 0.5),
    "network.reach": (0.3, 0.15, 0.6),
    "network.delay_span": (0.2, 0.12, 0.35),
    "network.currents.e_to_e": (0.05, 0.03, 0.2),
    "network.target_rate_hz": (16, 10, 24),
    "lateral": (3, 1.5, 6),
    "group_size": (20, 10, 40),
}
STDP_SPACE = {
    "network.initial_weight": (0.11, 0.05, 0.3),
    "stdp.tau_plus_ms.mean": (12, 4, 30),
    "stdp.tau_minus_ms.mean": (8, 4, 30),
    "stdp.eta_plus.mean": (0.0033, 0.0005, 0.01),
    "depression": (0.2, 0.05, 2),
}
BACKPROP_SPACE = {
    "backprop.learning_rate": (0.1, 0.04, 0.2),
    "backprop.readout_learning_rate": (0.003, 0.001, 0.008),
    "backprop.surrogate_width": (0.7, 0.3, 1.5),
    "backprop.recurrent_gradient": (0.3, 0.1, 1),
    "backprop.rate_penalty": (0.03, 0.005, 0.3),
    "backprop.dropout": (0.2, 0.05, 0.4),
}
RULE_SPACES = {"frozen": {}, "hrsnn": STDP_SPACE, "mrsnn": STDP_SPACE, "bprsnn": BACKPROP_SPACE}


def rounded(value: float) -> float:
    return float(f"{value:.2g}")


def settings_of(values: dict[str, float]) -> dict[str, object]:
    """A point of the search, as dotted settings of two significant digits."""
    point = {name: rounded(value) for name, value in values.items()}
    settings: dict[str, object] = {name: value for name, value in point.items() if "." in name}
    settings |= {
        "network.currents.lateral": -point["lateral"],
        "network.group_size": round(point["group_size"]),
    }
    if "depression" in point:
        settings["stdp.eta_minus.mean"] = rounded(point["depression"] * point["stdp.eta_plus.mean"])
    return settings


def score(model: str, dataset: Dataset, values: dict[str, float], seeds: tuple[int, ...]) -> float:
    recipe = Recipe().changed(settings_of(values) | FIXED)
    return float(np.mean([train(model, dataset, recipe, s).fit.validation_accuracy for s in seeds]))


def search(model: str, dataset: Dataset, out: Path) -> dict[str, float]:
    """The model's best point."""
    space = NETWORK_SPACE | RULE_SPACES[model]
    study = optuna.create_study(
        study_name=model,
        storage=f"sqlite:///{out / 'trials.db'}",
        sampler=optuna.samplers.TPESampler(seed=0, multivariate=True),
        direction="maximize",
        load_if_exists=True,
    )
    study.enqueue_trial({name: first for name, (first, *_) in space.items()}, skip_if_exists=True)

    def objective(trial: optuna.Trial) -> float:
        values = {
            n: trial.suggest_float(n, low, high, log=True) for n, (_, low, high) in space.items()
        }
        return score(model, dataset, values, (100 + trial.number,))

    def finished() -> list:
        return study.get_trials(states=[optuna.trial.TrialState.COMPLETE])

    study.optimize(objective, n_trials=TRIALS - len(finished()))
    if "best" not in study.user_attrs:
        finalists = [t.params for t in sorted(finished(), key=lambda t: -t.value)[:FINALISTS]]
        best = max(finalists, key=lambda values: score(model, dataset, values, FRESH_SEEDS))
        study.set_user_attr("best", best)
    return study.user_attrs["best"]


def main(name: str, data: str, folder: str) -> None:
    dataset, out = load_dataset(name, path=data, **DATA_SETTINGS[name]), Path(folder)
    out.mkdir(parents=True, exist_ok=True)
    best = {model: search(model, dataset, out) for model in reversed(MODELS)}
    for winner in MODELS:
        network = {setting: best[winner][setting] for setting in NETWORK_SPACE}
        row = {model: score(model, dataset, best[model] | network, FRESH_SEEDS) for model in MODELS}
        print(
            f"On the network of {winner}:", {model: round(100 * a, 1) for model, a in row.items()}
        )
    names = NETWORK_SPACE | STDP_SPACE | BACKPROP_SPACE
    shared = {n: gmean([rounded(each[n]) for each in best.values() if n in each]) for n in names}
    print("Shared:", json.dumps(settings_of(shared), indent=1))
    winners = {model: settings_of(best[model]) for model in MODELS}
    (out / f"{name}.json").write_text(json.dumps(winners, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
