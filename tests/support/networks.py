import torch
from torch import nn


@torch.no_grad()
def unsettled(module):
    """In evaluation, with no weight or statistic left at a neutral start that could hide a fault."""
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.running_mean.normal_(0, 0.2)
            part.running_var.uniform_(0.3, 0.8)
    for weights in module.parameters():
        weights += torch.randn_like(weights) * (0.2 if weights.ndim == 1 else 0.01)
    return module.eval()
