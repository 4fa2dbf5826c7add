"""A training step as every trainer runs it, and snnTorch's."""

import torch

from benchmarks.harness import measure

DECAY = 0.875
N_CLASSES = 20


def training_step(counts, parameters, n_neurons):
    """A function that does all the work of a step and returns the counts. Its rate is 0."""
    head = torch.nn.Linear(n_neurons, N_CLASSES)
    optimiser = torch.optim.Adam([*parameters, *head.parameters()], lr=0, fused=True)

    def step():
        fired = counts()
        loss = torch.nn.functional.cross_entropy(head(fired), torch.arange(len(fired)) % N_CLASSES)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return fired.detach().numpy()

    return step


def by_snntorch(raster, from_input, recurrent):
    """The input's matrix product is taken for all steps at once, which is snnTorch's fastest."""
    import snntorch

    torch.set_flush_denormal(True)
    layer = snntorch.Synaptic(DECAY, DECAY, reset_mechanism="none")
    weights = [torch.tensor(each, requires_grad=True) for each in (from_input, recurrent)]
    spikes = torch.tensor(raster).transpose(0, 1).contiguous()

    def counts():
        total = fired = current = voltage = torch.zeros(len(raster), len(recurrent))
        for arriving in spikes @ weights[0].T:
            reset = voltage * (1 - fired.detach())
            fired, current, voltage = layer(arriving + fired @ weights[1].T, current, reset)
            total = total + fired
        return total

    return measure(training_step(counts, weights, len(recurrent)), warm_up=True)
