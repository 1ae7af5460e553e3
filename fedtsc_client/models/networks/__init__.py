"""The neural methods' networks, which serve both training on a node and prediction on P0.

Only this package, and the protocols that train its networks, import PyTorch. What lies in a network's
submodule `private` never leaves its party.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_VALUES_AT_ONCE = 1 << 17


def as_tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


def whole_state(network: nn.Module) -> list[Tensor]:
    """Weights and running statistics, in the order of their names."""
    state = (tensor for _, tensor in sorted(network.state_dict(keep_vars=True).items()))
    return list(dict.fromkeys(tensor for tensor in state if tensor.is_floating_point()))


def shared_state(network: nn.Module) -> list[Tensor]:
    private = set(whole_state(getattr(network, "private", nn.Module())))
    return [tensor for tensor in whole_state(network) if tensor not in private]


def flatten(tensors: Sequence[Tensor]) -> np.ndarray:
    return torch.cat([tensor.detach().ravel() for tensor in tensors]).cpu().numpy()


@torch.no_grad()
def assign(tensors: Sequence[Tensor], values: np.ndarray) -> None:
    sizes = [tensor.numel() for tensor in tensors]
    if sum(sizes) != len(values):
        raise ValueError("the weights do not fit the network")
    for tensor, part in zip(tensors, as_tensor(values).split(sizes), strict=True):
        tensor.copy_(part.view_as(tensor))


def restored(network: nn.Module, weights: np.ndarray) -> nn.Module:
    assign(whole_state(network), weights)
    return network.to(DEVICE).eval()


@torch.no_grad()
def apply(function: Callable[[Tensor], Tensor], inputs: np.ndarray) -> np.ndarray:
    """A few series at a time, which bounds the memory."""
    step = max(1, _VALUES_AT_ONCE // inputs[0].size)
    blocks = (as_tensor(inputs[start : start + step]) for start in range(0, len(inputs), step))
    return np.concatenate([function(block).cpu().numpy() for block in blocks]).astype(np.float64)
