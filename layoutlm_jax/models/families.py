"""The encoders that can start a LayoutLM, by the `model_type` of their config.json."""

import re
from typing import NamedTuple


class Family(NamedTuple):
    """How a checkpoint differs from LayoutLM's. `renames` maps its name prefixes to LayoutLM's."""

    has_layout: bool = False
    positions_follow_padding: bool = False  # The first token's position is the padding id + 1.
    renames: tuple[tuple[str, str], ...] = ()

    def rename(self, name: str) -> str:
        name = re.sub(_ENCODER_PREFIX, "layoutlm.", name, count=1)
        name = re.sub(r"^.*\.(?=cls\.predictions\.|classifier\.)", "", name)
        name = name.replace("LayerNorm.gamma", "LayerNorm.weight").replace(".beta", ".bias")
        for theirs, ours in self.renames:
            if name.startswith(theirs):
                return ours + name.removeprefix(theirs)
        return name


_ENCODER_PREFIX = r"^(.*?\.)??(?=embeddings\.|encoder\.layer\.|pooler\.dense\.)"
_ROBERTA = Family(
    positions_follow_padding=True,
    renames=(
        ("lm_head.dense.", "cls.predictions.transform.dense."),
        ("lm_head.layer_norm.", "cls.predictions.transform.LayerNorm."),
        ("lm_head.", "cls.predictions."),
        # Its head for sequences is BERT's pooler and classifier under other names.
        ("classifier.dense.", "layoutlm.pooler.dense."),
        ("classifier.out_proj.", "classifier."),
    ),
)

# "layoutlm-jax" marks a model with additions, which transformers would leave out.
# Multilingual BERT and MiniLM are of the type "bert".
FAMILIES = {
    "layoutlm": Family(has_layout=True),
    "layoutlm-jax": Family(has_layout=True),
    "bert": Family(),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
}
