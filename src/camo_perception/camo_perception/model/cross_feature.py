"""CFM, the cross feature module (figure 5): a product keeps what two levels agree on."""

from torch import Tensor, nn

from camo_perception.model.layers import conv_bn, resize_like


class Side(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second, self.third, self.fourth = (conv_bn(width, width) for _ in range(4))

    def forward(self, own: Tensor, agreed: Tensor) -> Tensor:
        return self.fourth(self.third(agreed) + own)


class CrossFeature(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fine = Side(width)
        self.coarse = Side(width)

    def forward(self, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
        """Both sides refined, at the size of `fine`."""
        fine = self.fine.first(fine)
        coarse = self.coarse.first(resize_like(coarse, fine))
        agreed = self.fine.second(fine) * self.coarse.second(coarse)
        return self.fine(fine, agreed), self.coarse(coarse, agreed)
