"""Low-rank updates (LoRA): they adapt a frozen layer in few weights, and cost nothing once exported."""

import torch
from torch import Tensor, nn
from torch.nn import functional

RANK = 16
UPDATE_PREFIX = "update_"


class LowRankLinear(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.update_down = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
        self.update_up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, input: Tensor) -> Tensor:
        if self.training:  # two thin products spare the gradient of the whole matrix
            update = functional.linear(functional.linear(input, self.update_down), self.update_up)
            return super().forward(input) + update
        return functional.linear(input, self.weight + self.update_up @ self.update_down, self.bias)
