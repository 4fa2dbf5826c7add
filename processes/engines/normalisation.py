"""Weight normalisation, which makes the plastic synapses onto one neuron compete."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from lava_rsnn.foundation.compiling import kernel

from ..circuit import Circuit
from .plastic_synapses import PlasticSynapses


class Normalisation(NamedTuple):
    """Pools of plastic synapses, and the summed weight that each is restored to.

    A neuron's input synapses are one pool, and its recurrent synapses another.
    """

    pool: np.ndarray  # Of each synapse. Empty where nothing is normalised.
    budget: np.ndarray
    total: np.ndarray  # Scratch space.

    @classmethod
    def of(cls, circuit: Circuit, synapses: np.ndarray) -> "Normalisation":
        recurrent = synapses >= circuit.weights.indptr[circuit.n_inputs]
        pool = 2 * circuit.targets[synapses] + recurrent
        budget = np.zeros(2 * circuit.n_neurons)
        np.add.at(budget, pool, circuit.weights.data[synapses].astype(np.float64))
        return cls(pool.astype(np.uint32), budget, np.empty_like(budget))


@register_jitable
def rescale_factor(budget: float, total: float) -> float:
    return budget / total if total != 0 else 1.0


@register_jitable(forceinline=True)
def rescale_synapse(synapses: PlasticSynapses, k: int, factor: float) -> None:
    weight, depression, potentiation = synapses
    w_min, w_max = depression.bound[k], potentiation.bound[depression.mirror[k]]
    weight[k] = min(max(np.float32(weight[k] * factor), w_min), w_max)


@kernel
def normalise(normalisation: Normalisation, synapses: PlasticSynapses) -> None:
    pool, budget, total = normalisation
    total[:] = 0.0
    for k in range(len(pool)):
        total[pool[k]] += synapses.padded_weight[k]
    factor = total
    for i in range(len(total)):
        factor[i] = rescale_factor(budget[i], total[i])
    for k in range(len(pool)):
        rescale_synapse(synapses, k, factor[pool[k]])
