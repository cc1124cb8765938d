"""Fetches ImageNet weights."""

from collections.abc import Mapping

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from headcount_models.errors import HeadcountError


def load_pretrained(backbone: nn.Module, name: str) -> None:
    """Fill `backbone` from the model `name` on the Hugging Face hub, whose keys it shares."""
    try:
        published = load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise HeadcountError(
            f"cannot fetch {name} from the Hugging Face hub ({type(error).__name__}); "
            "check the connection, or give --from scratch or a model"
        ) from error
    fill_backbone(backbone, published)


def fill_backbone(backbone: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """A narrower layer takes the first filters."""
    own = backbone.state_dict()
    backbone.load_state_dict({key: weights[key][tuple(map(slice, own[key].shape))] for key in own})
