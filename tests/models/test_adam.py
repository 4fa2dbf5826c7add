import torch

from lava_rsnn.models.adam import Adam, Learner


def test_it_takes_the_same_steps_as_torch():
    gradients = torch.randn(50, 30, generator=torch.Generator().manual_seed(0))
    ours, theirs = torch.zeros(30, requires_grad=True), torch.zeros(30, requires_grad=True)
    adam, reference = Adam([Learner(ours, 0.1, max_norm=5)], 50), torch.optim.Adam([theirs], 0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(reference, 50)
    for gradient in gradients:
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        torch.nn.utils.clip_grad_norm_(theirs, 5)
        adam.step(), reference.step(), schedule.step()
    assert torch.allclose(ours, theirs, rtol=0, atol=1e-6)
