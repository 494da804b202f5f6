"""Which blocks are titles, by rules of typography that need no training."""

import re

from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Block, Context
from layoutlm_jax.titles.non_titles import CONTENTS_HEADING

MAX_WORDS = 70
MAX_LINES = 4
# Of the body's size, and in its lines.
LARGER, SMALLER = 1.08, 0.94
SET_APART = 0.25
_CONTINUED = re.compile(r"[(\-–—] ?(continued|cont['’]d|suite|fortsetzung)\)?$", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(page|seite|p[aá]gina) \d+( ?(of|sur|von|de|di|/) ?\d+)?", re.IGNORECASE
)


def is_furniture(block: Block) -> bool:
    """Whether its place rules a block out, whatever a model makes of its looks."""
    context = block.context or Context()
    if context.running or context.in_contents:
        return True
    if _CONTINUED.search(block.text) or _PAGE_NUMBER.fullmatch(block.text):
        return True
    # "Item 3." is a title even with a logo or a date beside it, and so is large type.
    return context.in_table and context.size_ratio < 1.25 and not names_division(block)


def is_title(block: Block) -> bool:
    context = block.context or Context()
    label = numbering.parse(block.text)
    words = block.text[label.end if label else 0 :].split()
    if is_furniture(block) or len(words) > MAX_WORDS or block.lines > MAX_LINES:
        return False
    if names_division(block) or CONTENTS_HEADING.fullmatch(block.text):
        return True
    if not _reads_as_title(" ".join(words)) or context.size_ratio < SMALLER:
        return False

    unfinished = not block.text.endswith((".", ",", ";"))
    sentence = not unfinished and len(words) > 5
    set_apart = context.gap_above >= SET_APART
    opens_text = context.to_prose <= 2
    if context.size_ratio >= LARGER:
        lead_paragraph = block.is_prose and block.lines > 2 and not context.bolder
        return not lead_paragraph and (opens_text or set_apart or context.gap_below >= SET_APART)
    if context.indent > 0.55:
        return False  # A signature, a date, or the head of a column of figures.
    if context.bolder:
        return (context.to_prose == 0 and set_apart) if sentence else (opens_text or set_apart)
    if not (block.lines == 1 and len(words) <= 14 and unfinished and set_apart):
        return False
    if context.more_slanted or block.all_caps:
        return opens_text or context.centred
    if label and label.scheme.startswith("digits"):
        # "2.1" is hardly ever an item of a list, "2." may be, and "(2)" is mostly a footnote.
        near_text = context.to_prose <= 1 and not label.scheme.endswith(")")
        return not block.is_prose and (near_text or len(label.position) > 1)
    if context.other_font:
        return context.to_prose <= 1 and not block.is_prose
    # Set like the body, perhaps with an underline or a colour, which the text layer does not tell.
    short = context.indent < 0.05 and context.fill < 0.6 and not block.text.endswith(":")
    return short and context.to_prose == 0 and context.gap_above >= context.gap_below - 0.1


def names_division(block: Block) -> bool:
    """Such as "Item 2. Properties" or "Exhibit 21", but not "Note 4 explains why"."""
    context = block.context or Context()
    label = numbering.parse(block.text)
    if not (label and label.word):
        return False
    rest = block.text[label.end :].lstrip(" .:-–—")
    if rest[:1].islower() or rest.startswith(","):
        return False
    if context.bolder or block.all_caps or context.size_ratio >= LARGER:
        return True
    alone = context.gap_above >= SET_APART and not context.in_table
    return alone and block.lines == 1 and not block.is_prose and not rest.endswith(".")


def _reads_as_title(text: str) -> bool:
    """It has a word, and opens with no bullet, bracket or lower-case word."""
    text = text.lstrip(" -–—:[\"“„«'‘¿¡")
    if not text[:1].isalnum() or text.split()[0].islower() or "@" in text or "www." in text:
        return False
    return sum(map(str.isalpha, text)) >= max(1, 0.4 * len(text))
