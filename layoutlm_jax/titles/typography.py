"""Which blocks are titles, by rules of typography that need no training."""

from layoutlm_jax.titles import numbering, wording
from layoutlm_jax.titles.blocks import Block

MAX_WORDS = 70
MAX_LINES = 4
TOP_OF_PAGE = 150  # Points.
# Of the body's size, and in its lines.
LARGER, SMALLER, SMALLEST = 1.08, 0.94, 0.75
DISPLAY = 1.25
SET_APART = 0.25


def is_page_mark(block: Block) -> bool:
    """A running header or footer, a page number, or a title repeated with "(continued)"."""
    if block.placed.running or wording.PAGE_NUMBER.fullmatch(block.text):
        return True
    return not block.is_prose and bool(wording.CONTINUED.search(block.text[-20:]))


def is_furniture(block: Block) -> bool:
    """Whether its place rules a block out, whatever a model makes of its looks."""
    context = block.placed
    if block.listing:
        return False
    if is_page_mark(block) or context.in_contents or wording.CONTINUED.search(block.text[-20:]):
        return True
    # "Item 3." is a title even with a logo or a date beside it, and so is large type.
    is_cell = context.in_table and context.size_ratio < DISPLAY
    named = is_cell and (
        names_division(block) or names_statement(block) or wording.CONTENTS.fullmatch(block.text)
    )
    return is_cell and not (named or block.look.tag)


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
    if wording.ASIDE.match(block.text) and not block.placed.size_ratio >= DISPLAY:
        return False
    if wording.CAPTION.match(block.text) or (block.placed.repeats > 2 and _is_letterhead(block)):
        return False
    if block.placed.over_prose and wording.YEAR.fullmatch(block.text):
        return True
    return _reads_as_title(" ".join(words)) or names_division(block)


def _is_letterhead(block: Block) -> bool:
    """A company's name that opens a page, as above each of its statements."""
    return (
        block.placed.gap_above > 4
        and block.lines == 1
        and bool(wording.COMPANY.fullmatch(block.text))
    )


def names_statement(block: Block) -> bool:
    """A financial statement's name, which sits on its table and is often shrunk with it."""
    context = block.placed
    set_apart = context.gap_above >= SET_APART or block.top < TOP_OF_PAGE
    strong = context.bolder or block.all_caps or context.size_ratio >= LARGER
    alone = not (context.beside or context.run_in)
    short = block.lines <= 3 and not block.text.endswith((".", ":", ","))
    return strong and set_apart and alone and short and bool(wording.STATEMENT.match(block.text))


def is_title(block: Block) -> bool:
    context, words = block.placed, _words(block)
    if not may_be_title(block):
        return False
    if context.run_in:
        emphasised = context.bolder or context.more_slanted or block.underlined
        is_name = len("".join(words)) > 3 and block.text.count("(") == block.text.count(")")
        return (
            emphasised
            and is_name
            and context.size_ratio >= SMALLER
            and context.gap_above >= SET_APART
        )
    if names_division(block) or names_statement(block) or wording.CONTENTS.fullmatch(block.text):
        return True
    if context.size_ratio < SMALLER:
        heads = context.to_prose == 0 and context.gap_above > max(context.gap_below, SET_APART)
        marked = context.bolder and (block.all_caps or context.other_colour)
        return heads and marked and context.size_ratio >= SMALLEST and context.indent < 0.05

    label = numbering.parse(block.text)
    unfinished = not block.text.endswith((".", ",", ";", "; and", "; or"))
    sentence = not unfinished and len(words) > 5
    set_apart = context.gap_above >= SET_APART or context.over_prose
    opens_text = context.to_prose <= 2
    if context.size_ratio >= LARGER:
        lead_paragraph = block.is_prose and block.lines > 2 and not context.bolder
        if is_callout(block):
            return False
        return not lead_paragraph and (opens_text or set_apart or context.gap_below >= SET_APART)
    if context.indent > 0.55:
        return False  # A signature, a date, or the head of a column of figures.
    if context.bolder:
        return (context.to_prose == 0 and set_apart) if sentence else (opens_text or set_apart)
    if not set_apart:
        return False
    if block.underlined or context.other_colour:
        short = len(words) <= (8 if block.text.endswith(".") else 18) and block.lines <= 2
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


def is_callout(block: Block) -> bool:
    """A quotation, a sentence or a figure that is set large to catch the eye."""
    if block.placed.size_ratio < DISPLAY:
        return False
    words = block.text.split()
    sentence = len(words) > 9 and block.text.rstrip('”"’»').endswith(".")
    quoted = len(words) > 5 and block.text.startswith(("“", '"', "„", "«"))
    return sentence or quoted or bool(wording.FIGURE.match(block.text))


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
    if not text[:1].isalnum() or text.split()[0].islower() or wording.ADDRESS.search(text):
        return False
    return sum(map(str.isalpha, text)) >= max(1, 0.4 * len(text))
