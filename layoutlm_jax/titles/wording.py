"""Wordings that tell what a line of a financial report is, whatever its type."""

import re

CONTENTS = re.compile(
    r"(table of )?contents|sommaire|table des mati[eè]res|inhalt(sverzeichnis)?|[ií]ndice|inhoud"
    r"|index to .{0,40}statements.{0,40}",
    re.IGNORECASE,
)
CONTINUED = re.compile(
    r"([(\-–—] ?(continued|concluded|cont(['’]d)?\.?|suite|fortsetzung)\)?|,? continued)$",
    re.IGNORECASE,
)
PAGE_NUMBER = re.compile(
    r"(page|seite|p[aá]gina) \d+( ?(of|sur|von|de|di|/) ?\d+)?|\d+ ?\| ?page", re.IGNORECASE
)
CAPTION = re.compile(
    r"(table(au)?|tabelle|tabla|fig(ure|ura|\.)?|abbildung|chart|graph(ique)?) [A-Z]?[-.]?\d",
    re.IGNORECASE,
)
STATEMENT = re.compile(
    r"((unaudited|condensed|interim|consolidated|combined|group|company|parent) )*"
    r"(statements? of \w|balance sheets?\b|(income|cash flows?) statements?\b)",
    re.IGNORECASE,
)
NOTES = re.compile(r"notes? (to|aux)\b", re.IGNORECASE)
BACK_MATTER = re.compile(r"signatures?|exhibit index|index to exhibits", re.IGNORECASE)
COMPANY = re.compile(
    r".*\b(inc|corp(oration)?|company|ltd|limited|plc|llc|ag|s\.?a|n\.?v|subsidiar(y|ies))\.?",
    re.IGNORECASE,
)
# Set like titles on covers and above statements: answers, periods, units and addressees.
ASIDE = re.compile(
    r"(or|none|n/a|not applicable)\.?$|(as (of|at)|for the [\w -]{0,20}ended) .{0,30}\d{4}$"
    r"|([\w.$]+ ){0,3}in (thousands|millions|billions)\b|to the (share|stock|unit)holders and ",
    re.IGNORECASE,
)
YEAR = re.compile(r"(19|20)\d\d")
FIGURE = re.compile(r"[A-Z]{0,3}[$€£]? ?\d[\d.,]*(%|\+| ?(m|bn|k|million|billion)\b|,\d{3})")
ADDRESS = re.compile(r"@|www\.|https?:")
