"""A generated document is a function of a seed, an index and a kind."""

from random import Random

from layoutlm_jax.data_pipelines.synthetic import invoice, payslip
from layoutlm_jax.data_pipelines.synthetic.house_style import HouseStyle
from layoutlm_jax.data_pipelines.synthetic.typesetter import Typesetter
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError

KINDS = {"payslip": payslip, "invoice": invoice}
DOCUMENTS_PER_FIRM = 3


def generate(seed: int, index: int, kind: str) -> Document:
    """One page, with each of its kind's labels at most once, and its size in points.

    Neighbouring indices share a firm, which is the document's group: one layout and one wording,
    with other people, dates and amounts. Two seeds have no firm in common.
    """
    page = compose(seed, index, kind).page(KINDS[kind].LABELS)
    return Document(f"{kind}-{seed}-{index}", [page], group=_firm(seed, index, kind))


def compose(seed: int, index: int, kind: str) -> Typesetter:
    """The same page before it is put on the grid, with every field that the generator knows."""
    check_kind(kind)
    house = HouseStyle(Random(_firm(seed, index, kind)))
    return KINDS[kind].compose(house, Random(f"{kind}-{seed}-{index}"))


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise LayoutLMError(
            f"The generator makes no {kind!r}. Choose data.kinds from {tuple(KINDS)}."
        )


def _firm(seed: int, index: int, kind: str) -> str:
    return f"{kind}-{seed}-firm-{index // DOCUMENTS_PER_FIRM}"
