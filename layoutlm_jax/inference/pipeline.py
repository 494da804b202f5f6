"""All that lies between a document and a network: how pages are encoded, and scores decoded."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import safetensors.numpy
from etils import epath

from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding import input_rules, preprocessing, receipts
from layoutlm_jax.encoding.number_tokens import with_number_tokens
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import Window, encode
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.inference.tag_scheme import TagScheme
from layoutlm_jax.linking.linker import Linker
from layoutlm_jax.readers.order import upright
from layoutlm_jax.readers.reorder import in_block_order

FORMAT_VERSION = 2
LINKER_FILE = "linker.safetensors"
DECODERS = ("viterbi", "argmax", "one_value", "majority")


@dataclasses.dataclass(frozen=True)
class PipelineConfig:
    """Saved with a model, so that it is used as it was trained."""

    task: str
    window: int = 512
    overlap: int = 128
    word_order: str = "reading"
    labels: tuple[str, ...] = ()
    overlapping: bool = False
    number_tokens: bool = False
    input_rules: int = input_rules.LATEST
    upright: bool = False  # A sideways page is turned level.
    split_joined: bool = False  # Such as Order#:123.
    mark_largest_amount: bool = False
    decoder: str = "viterbi"
    schema: Schema = dataclasses.field(default_factory=Schema)
    blocks: bool = False  # The lines of a block are read one after another.
    first_pages: int = 0  # Of a document, those that a classifier reads; 0 for all.
    fold_capitals: bool = False  # RECHNUNG is read as Rechnung.
    whole_amounts: bool = False  # 75,000 is an amount.
    crop: bool = False  # The words fill the page's width.
    linker: Linker | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "input_rules", self.input_rules or input_rules.LATEST)
        input_rules.of(self.input_rules)
        if self.decoder not in DECODERS:
            raise LayoutLMError(
                f"model.decoder is {self.decoder!r}. Choose from: {', '.join(DECODERS)}."
            )

    @property
    def scheme(self) -> TagScheme:
        return TagScheme(self.labels, self.overlapping, self.decoder == "majority")

    @property
    def classes(self) -> Sequence[str]:
        """The names of the head's outputs, if it has labels."""
        return self.scheme.names if self.labels and self.task != "classification" else self.labels

    @property
    def changes_words(self) -> bool:
        steps = self.number_tokens, self.split_joined, self.mark_largest_amount, self.fold_capitals
        return any(steps) or self.whole_amounts or self.crop

    def ordered(self, document: Document) -> Document:
        """A document as it was read, in the order that the model reads it."""
        if not self.blocks:
            return document
        return dataclasses.replace(document, pages=list(map(in_block_order, document.pages)))

    def split_words(self, document: Document) -> Document:
        """The document in the words that get tags. Entities count these words."""
        if self.split_joined:
            document = preprocessing.split_joined(document, input_rules.of(self.input_rules))
        return self.ordered(document)

    def model_input(self, document: Document) -> Document:
        """What the model is shown of `split_words`' result. Each word keeps its index."""
        if self.upright:
            document = dataclasses.replace(document, pages=list(map(upright, document.pages)))
        if self.mark_largest_amount:
            return preprocessing.mark_largest_amount(document, input_rules.of(self.input_rules))
        return document

    def input_words(self, page: Page) -> Sequence[str]:
        """The words that are tokenized, of a page from `model_input`."""
        page = self._shown(page)
        if not (self.number_tokens and page.words):
            return page.words
        return with_number_tokens(page, input_rules.of(self.input_rules)).texts.tolist()

    def windows(self, page: Page, tokenizer: Tokenizer) -> list[Window]:
        """Of a page from `model_input`."""
        rules = input_rules.of(self.input_rules) if self.number_tokens else None
        return encode(self._shown(page), tokenizer, self.window, self.overlap, rules)

    def _shown(self, page: Page) -> Page:
        page = receipts.with_whole_amounts(page) if self.whole_amounts else page
        page = receipts.cropped(page) if self.crop else page
        if not self.fold_capitals:
            return page
        # A cased vocabulary spells words in capitals letter by letter. Short ones are acronyms.
        words = [
            word.title() if word.isupper() and sum(map(str.isalpha, word)) > 3 else word
            for word in page.words
        ]
        return dataclasses.replace(page, words=words)

    def to_json(self) -> dict[str, Any]:
        fields = dataclasses.asdict(dataclasses.replace(self, linker=None))
        if linker := self.linker:
            learned = linker.weights is not None
            fields["linker"] = {"learned": learned, "joins": linker.joins, "links": linker.links}
        fields["extraction"] = fields.pop("schema")
        return {"format_version": FORMAT_VERSION, **fields}

    def files(self) -> dict[str, bytes]:
        """What a model's folder holds of the pipeline besides `to_json`, by file name."""
        weights = self.linker and self.linker.weights
        return {LINKER_FILE: safetensors.numpy.save(weights)} if weights else {}

    @classmethod
    def from_json(
        cls, content: Mapping[str, Any], folder: epath.Path | None = None
    ) -> "PipelineConfig":
        """`folder` holds its `files`."""
        fields = {**content, "labels": tuple(content["labels"])}
        version, schema = fields.pop("format_version"), dict(fields.pop("extraction"))
        if version > FORMAT_VERSION:
            raise LayoutLMError(
                f"It has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade layoutlm-jax."
            )
        if version == 1:  # One switch stood for three steps, and there was one set of rules.
            simple = schema.pop("simple_words", False)
            fields |= {"input_rules": 1, "split_joined": simple, "mark_largest_amount": simple}
            fields["upright"] = simple or fields["word_order"] == "reading"
        if linker := fields.get("linker"):
            weights = _linker_weights(folder) if linker["learned"] else None
            fields["linker"] = Linker(fields["labels"], weights, linker["joins"], linker["links"])
        return cls(**fields, schema=Schema(**schema))


def _linker_weights(folder: epath.Path | None) -> dict[str, Any]:
    try:
        return safetensors.numpy.load((epath.Path(folder or "") / LINKER_FILE).read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise LayoutLMError(f"Its {LINKER_FILE} is missing or damaged. Copy it again.") from error
