"""The verifier's network: most of DINOv2-small, read at the head's token."""

import torch
from torch import Tensor, nn
from transformers import Dinov2Model

from headcount_models.gnanet.inputs import normalised
from headcount_models.verifier import GRID, HEAD_ROW

BACKBONE = "facebook/dinov2-small"
LAYERS, FROZEN_LAYERS = 10, 3
# The first token is the whole patch's.
_READ = [0, 1 + HEAD_ROW * GRID[0] + GRID[0] // 2]


class Verifier(nn.Module):
    """From (n, height, width, 3) RGB patches to the log-odds that each shows a head."""

    def __init__(self) -> None:
        super().__init__()
        backbone = Dinov2Model.from_pretrained(BACKBONE)
        embeddings, width = backbone.embeddings, backbone.config.hidden_size
        with torch.no_grad():
            tokens = torch.zeros(1, 1 + GRID[0] * GRID[1], width)
            size_px = [side * embeddings.patch_size for side in GRID[::-1]]
            places = embeddings.interpolate_pos_encoding(tokens, *size_px)
            self.register_buffer("places", places[:, 1:].clone())
            self.register_buffer("first", embeddings.cls_token + places[:, :1])
        self.tokens = embeddings.patch_embeddings.projection.requires_grad_(False)
        self.layers, self.norm = backbone.encoder.layer[:LAYERS], backbone.layernorm
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.verdict = nn.Linear(len(_READ) * width, 1)
        nn.init.zeros_(self.verdict.weight)
        nn.init.zeros_(self.verdict.bias)

    def forward(self, patches: Tensor) -> Tensor:
        tokens = self.tokens(normalised(patches)).flatten(2).transpose(1, 2) + self.places
        tokens = torch.cat([self.first.expand(tokens.shape[0], -1, -1), tokens], 1)
        for layer in self.layers:
            tokens = layer(tokens)
        return self.verdict(self.norm(tokens[:, _READ]).flatten(1))[:, 0]
