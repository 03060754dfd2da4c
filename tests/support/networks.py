import torch
from torch import nn


@torch.no_grad()
def unsettled(module, example):
    """In evaluation, with no weight left at a neutral start that could hide a fault.

    Batch norms take the statistics of `example`, or the signal would fade out in a deep untrained network.
    """
    for weights in module.parameters():
        weights += torch.randn_like(weights) * (0.2 if weights.ndim == 1 else 0.01)
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1
    module.train()(example)
    return module.eval()
