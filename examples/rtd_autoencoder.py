"""Train an autoencoder of the digits with and without RTD, and compare them on held-out digits.

python examples/rtd_autoencoder.py [SEED]
"""

import sys

import torch
from sklearn.datasets import load_digits
from torch import nn

from lava_rsnn import rtd_loss

RTD_WEIGHT, STEPS, BATCH, RATE = 0.01, 600, 256, 0.01


def train(digits: torch.Tensor, rtd_weight: float, seed: int) -> tuple[nn.Module, nn.Module]:
    torch.manual_seed(seed)
    encoder = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 8))
    decoder = nn.Sequential(nn.Linear(8, 128), nn.ReLU(), nn.Linear(128, 64))
    optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        batch = digits[torch.randperm(len(digits))[:BATCH]]
        latent = encoder(batch)
        loss = nn.functional.mse_loss(decoder(latent), batch)
        if rtd_weight:
            loss = loss + rtd_weight * rtd_loss(latent, batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return encoder, decoder


def split() -> tuple[torch.Tensor, ...]:
    """Training, validation and test digits. The settings above were chosen on the second."""
    digits = torch.tensor(load_digits().data / 16, dtype=torch.float32)
    order = torch.randperm(len(digits), generator=torch.Generator().manual_seed(0))
    return digits[order].split([997, 400, 400])


if __name__ == "__main__":
    torch.set_num_threads(1)  # The layers are too small to share out.
    training, _, test = split()
    for weight in (0, RTD_WEIGHT):
        encoder, decoder = train(training, weight, seed=int(sys.argv[1]) if sys.argv[1:] else 0)
        latent = encoder(test)
        error, divergence = nn.functional.mse_loss(decoder(latent), test), rtd_loss(latent, test)
        print(f"RTD weight {weight:<5}  test RTD {divergence:.1f}  squared error {error:.4f}")
