"""Which blocks are titles, by rules of typography that need no training."""

import re

from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.non_titles import CONTENTS_HEADING

MAX_WORDS = 70
MAX_LINES = 4
# Of the body's size, and in its lines.
LARGER, SMALLER = 1.08, 0.94
DISPLAY = 1.25
SET_APART = 0.25
_CONTINUED = re.compile(r"[(\-–—] ?(continued|cont['’]d|suite|fortsetzung)\)?$", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(page|seite|p[aá]gina) \d+( ?(of|sur|von|de|di|/) ?\d+)?", re.IGNORECASE
)
_CAPTION = re.compile(
    r"(table(au)?|tabelle|tabla|fig(ure|ura|\.)?|abbildung|chart|graph(ique)?) [A-Z]?[-.]?\d",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"((unaudited|condensed|interim|consolidated|combined|group|company|parent) )*"
    r"(statements? of [\w’' (),/-]+|balance sheets?|(income|cash flows?) statements?)"
    r"( .{0,60})?(?<![.:,])",
    re.IGNORECASE,
)
_COMPANY = re.compile(
    r".*\b(inc|corp(oration)?|company|ltd|limited|plc|llc|ag|s\.?a|n\.?v|subsidiar(y|ies))\.?",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(19|20)\d\d")
_FIGURE = re.compile(r"[A-Z]{0,3}[$€£]? ?\d[\d.,]*(%|\+| ?(m|bn|k|million|billion)\b|,\d{3})")
_ADDRESS = re.compile(r"@|www\.|https?:")


def is_page_mark(block: Block) -> bool:
    """A running header or footer, or a page number."""
    return block.placed.running or bool(_PAGE_NUMBER.fullmatch(block.text))


def is_furniture(block: Block) -> bool:
    """Whether its place rules a block out, whatever a model makes of its looks."""
    context = block.placed
    if block.listing:
        return False
    if is_page_mark(block) or context.in_contents or _CONTINUED.search(block.text[-20:]):
        return True
    # "Item 3." is a title even with a logo or a date beside it, and so is large type.
    is_cell = context.in_table and context.size_ratio < DISPLAY
    return is_cell and not (names_division(block) or names_statement(block) or block.look.tag)


def is_tagged_title(block: Block) -> bool:
    """Authors also put a heading's style on whole paragraphs."""
    words = block.text.split()
    paragraph = len(words) > MAX_WORDS or (
        block.is_prose and len(words) > 25 and not stands_out(block)
    )
    return bool(block.look.tag and not paragraph and any(map(str.isalnum, block.text)))


def stands_out(block: Block) -> bool:
    context = block.placed
    marks = context.bolder, context.more_slanted, context.other_font, context.other_colour
    return any(marks) or block.underlined or block.all_caps or context.size_ratio >= LARGER


def may_be_title(block: Block) -> bool:
    """Whether its place and its wording allow it."""
    words = _words(block)
    if is_furniture(block) or len(words) > MAX_WORDS or block.lines > MAX_LINES:
        return False
    if block.lead and not block.text.startswith(block.lead.text):
        return False  # The rest of a paragraph, after its run-in heading.
    if is_caption(block.text) or (block.placed.repeats > 2 and _is_letterhead(block)):
        return False
    if block.placed.over_prose and _YEAR.fullmatch(block.text):
        return True
    return _reads_as_title(" ".join(words)) or names_division(block)


def is_caption(text: str) -> bool:
    return bool(_CAPTION.match(text))


def _is_letterhead(block: Block) -> bool:
    """A company's name that opens a page, as above each of its statements."""
    return block.placed.gap_above > 4 and block.lines == 1 and bool(_COMPANY.fullmatch(block.text))


def names_statement(block: Block) -> bool:
    """A financial statement's name, which sits on its table and is often shrunk with it."""
    context = block.placed
    set_apart = context.gap_above >= SET_APART or block.top < 150
    strong = context.bolder or block.all_caps or context.size_ratio >= LARGER
    alone = not (context.beside or context.run_in)
    return strong and set_apart and alone and bool(_STATEMENT.fullmatch(block.text[:200]))


def is_title(block: Block) -> bool:
    context, words = block.placed, _words(block)
    if not may_be_title(block):
        return False
    if context.run_in:
        emphasised = context.bolder or context.more_slanted or block.underlined
        is_name = len("".join(words)) > 3
        return (
            emphasised
            and is_name
            and context.size_ratio >= SMALLER
            and context.gap_above >= SET_APART
        )
    if names_division(block) or names_statement(block) or CONTENTS_HEADING.fullmatch(block.text):
        return True
    if context.size_ratio < SMALLER:
        return False

    label = numbering.parse(block.text)
    unfinished = not block.text.endswith((".", ",", ";", "; and", "; or"))
    sentence = not unfinished and len(words) > 5
    set_apart = context.gap_above >= SET_APART or context.over_prose
    opens_text = context.to_prose <= 2
    if context.size_ratio >= LARGER:
        lead_paragraph = block.is_prose and block.lines > 2 and not context.bolder
        if context.size_ratio >= DISPLAY and _is_callout(block, words):
            return False
        return not lead_paragraph and (opens_text or set_apart or context.gap_below >= SET_APART)
    if context.indent > 0.55:
        return False  # A signature, a date, or the head of a column of figures.
    if context.bolder:
        return (context.to_prose == 0 and set_apart) if sentence else (opens_text or set_apart)
    if not set_apart:
        return False
    if block.underlined or context.other_colour:
        short = len(words) <= (8 if block.text.endswith(".") else 25) and block.lines <= 2
        if short and not block.text.endswith((",", ";")) and not block.look.link:
            return opens_text or context.centred
    numbered = label and unfinished and context.to_prose <= 1 and not block.text.endswith(":")
    if numbered and (context.more_slanted or _in_title_case(words)):
        return True
    if not (block.lines == 1 and len(words) <= 14 and unfinished):
        return False
    if context.more_slanted or block.all_caps:
        return opens_text or context.centred
    if label:
        # "2.1" is hardly ever an item of a list, "2." may be, and "(2)" is mostly a footnote.
        near_text = context.to_prose <= (0 if label.scheme.endswith(")") else 1)
        listed = block.text.endswith((":", " and", " or"))
        return not (block.is_prose or listed) and (near_text or len(label.position) > 1)
    if context.other_font:
        return context.to_prose <= 1 and not block.is_prose
    short = context.indent < 0.05 and context.fill < 0.6 and not block.text.endswith(":")
    return short and context.to_prose == 0 and context.gap_above >= context.gap_below - 0.1


def _is_callout(block: Block, words: list[str]) -> bool:
    """A quotation, a sentence or a figure that is set large to catch the eye."""
    sentence = len(words) > 9 and block.text.rstrip('”"’»').endswith(".")
    quoted = len(words) > 5 and block.text.startswith(("“", '"', "„", "«"))
    return sentence or quoted or bool(_FIGURE.match(block.text))


def _in_title_case(words: list[str]) -> bool:
    long = [word for word in words if len(word) > 4]
    return len(long) >= 2 and sum(word[0].isupper() for word in long) >= 0.8 * len(long)


def _words(block: Block) -> list[str]:
    label = numbering.of_title(block.text)
    return block.text[label.end if label else 0 :].split()


def names_division(block: Block) -> bool:
    """Such as "Item 2. Properties" or "Exhibit 21", but not "Note 4 explains why"."""
    context = block.placed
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
    if not text[:1].isalnum() or text.split()[0].islower() or _ADDRESS.search(text):
        return False
    return sum(map(str.isalpha, text)) >= max(1, 0.4 * len(text))
