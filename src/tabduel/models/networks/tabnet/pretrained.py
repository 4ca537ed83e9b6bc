"""TabNet's default after pretraining. It is not searched, so that it pairs with plain TabNet's."""

from dataclasses import replace

from tabduel.models.networks.tabnet import model
from tabduel.models.space import Space

MODEL = replace(
    model.MODEL,
    name="tabnet-pretrained",
    summary="TabNet's default, pretrained on the training rows and any unlabelled ones",
    spaces={
        name: Space(space.encoding, space.default | {"pretrain": True})
        for name, space in model.MODEL.spaces.items()
    },
    takes_unlabelled=True,
)
