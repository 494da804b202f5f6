"""Whether some lines look like a whole name or a whole address."""

import itertools
import re
from collections.abc import Collection

from layoutlm_jax.extraction.zero_shot.candidates import Candidate
from layoutlm_jax.extraction.zero_shot.captions import caption_share
from layoutlm_jax.extraction.zero_shot.cues import cues, is_suffix
from layoutlm_jax.extraction.zero_shot.layout import Phrase
from layoutlm_jax.extraction.zero_shot.text_runs import next_line

_UNFINISHED = re.compile(
    r"(?i)(?:[,&/-]| (?:for|of|and|und|für|et|de|du|y|di|van|voor)|^(?:herrn?|frau|firma|mrs?\.?))$"
)


def of_text(candidate: Candidate, domains: Collection[str]) -> dict[str, float]:
    """`domains` are those of the document's mail and web addresses."""
    runs, text, key = candidate.runs, candidate.text, str(candidate.key)
    first, last = runs[0], runs[-1]
    lines = [cues(run.text) for run in runs]
    before, rest = first.phrase.text[: first.start], last.rest
    above, below = first.phrase.above, None if rest else next_line(last)
    left, right = first.phrase.left, last.phrase.right
    following = [x.text for x in last.phrase.walk("below", 3) if x.y0 - last.phrase.y1 < 6]
    traits: dict[str, float] = {
        **{f"has {cue}": 1 for cue in frozenset().union(*lines)},
        **{f"opens with {cue}": 1 for cue in lines[0]},
        **{f"closes with {cue}": 1 for cue in lines[-1]},
        **{f"over {cue}": 1 for cue in (cues(below.text) if below else ())},
        **{f"under {cue}": 1 for cue in (cues(above.text) if above else ())},
        "lines": len(runs) - 1,
        "address lines": sum("address" in line for line in lines),
        "heads address": any("address" in cues(line) for line in [*following, rest]),
        "like a caption": max(
            caption_share(run.text) * ("legal form" not in cues(run.text)) for run in runs
        ),
        "is a caption": caption_share(text) == 1 and "legal form" not in lines[0],
        "after colon": (before or (left.text if left else "")).rstrip().endswith(":"),
        "beside a value": bool(
            right
            and not rest
            and right.x0 - last.phrase.x1 < 12
            and right.text[0].isdigit()
            and not re.search(r"\d", text)
        ),
        "set like the line above": bool(
            above and not before and _is_set_alike(above, first.phrase)
        ),
        "set like its left": bool(left and not before and _is_set_alike(left, first.phrase)),
        "open bracket": text.count("(") != text.count(")") or text.startswith("("),
        "in a caption": bool(re.match(r"(?: \S+){1,2} ?:", rest)) and not before,
        "has colon": bool(re.search(r"(?i)(?<!\bno)(?<!\bno ):(?!\d)", text)),
        "digits": sum(map(str.isdigit, key)) / len(key),
        "short": len(key) < 4,
        "long": max(len(text.split()) - 7, 0) ** 0.5,
        "lower case": text[0].islower(),
        "cut before": bool(before) and not re.search(r"[:#] ?$", before),
        "cut after": bool(rest) and not re.match(r" ?\(.*\d| [-–|•·] | \S+:", rest),
        "cut at dash": rest.startswith(" - "),
        "cut at comma": rest.startswith(","),
        "before brackets": bool(re.match(r" ?\(", rest)),
        "ends in a code": bool(re.search(r"\([^)]*\d{3}[^)]*\)\S*$", text)),
        "unfinished": bool(below and _UNFINISHED.search(text)),
        "suffix below": bool(below and is_suffix(below.text)),
        "only a suffix": is_suffix(text),
        "in domain": len(key) > 3 and any(x in key or key in x for x in domains),
    }
    if len(runs) > 1:
        traits |= {
            "wrap is marked": bool(_UNFINISHED.search(first.text)) or is_suffix(last.text),
            "wrap has a caption": any(_has_caption(run.phrase) for run in runs[1:]),
            "wrap is askew": not _are_aligned(candidate),
            "wrap changes size": abs(first.phrase.height - last.phrase.height) > 0.3,
            "widest gap": max(b.phrase.y0 - a.phrase.y1 for a, b in itertools.pairwise(runs)),
            "lines after postcode": sum(
                itertools.accumulate(("postcode" in x for x in lines[:-1]), max)
            ),
        }
    return traits


def _is_set_alike(other: Phrase, phrase: Phrase) -> bool:
    """Then both may be captions, of which the first has no value."""
    if re.search(r"\d", phrase.text) or other.text.endswith(":"):
        return False
    return (other.text.isupper(), other.is_bold(0)) == (phrase.text.isupper(), phrase.is_bold(0))


def _has_caption(phrase: Phrase) -> bool:
    left = phrase.left
    return left is not None and phrase.x0 - left.x1 < 12 and caption_share(left.text) >= 0.5


def _are_aligned(candidate: Candidate) -> bool:
    first, second = candidate.runs[0], candidate.runs[1].phrase
    phrase = first.phrase
    x0 = phrase.x0 + (phrase.x1 - phrase.x0) * first.start / len(phrase.text)
    centres = (x0 + phrase.x1 - second.x0 - second.x1) / 2
    return min(abs(x0 - second.x0), abs(phrase.x1 - second.x1), abs(centres)) < 1.5
