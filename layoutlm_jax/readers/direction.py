"""Right-to-left scripts: from the order in which words stand to that in which they are read."""

import re
from collections.abc import Sequence

RIGHT_TO_LEFT = re.compile("[\u05d0-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def is_right_to_left(words: Sequence[str]) -> bool:
    """Whether most of the letters are of such a script."""
    text = "".join(words)
    count = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count >= sum(map(str.isalpha, text))


def as_read(words: Sequence[str], backwards: bool) -> list[int]:
    """The reading order of a line's words, which are given from left to right.

    `backwards` tells that the text around them runs from right to left. A stretch in the other
    direction, with the numbers within it, keeps its own order.
    """
    right_to_left = [bool(RIGHT_TO_LEFT.search(word)) for word in words]
    order = list(range(len(words)))
    if not any(right_to_left):
        return order
    backwards = backwards or is_right_to_left(words)
    if backwards:
        order.reverse()
    stretches: list[list[int]] = [[]]
    for place, index in enumerate(order):
        if right_to_left[index] or any(map(str.isalpha, words[index])):
            if right_to_left[index] != backwards:
                stretches[-1].append(place)
            else:
                stretches.append([])
    for places in filter(None, stretches):
        order[places[0] : places[-1] + 1] = order[places[0] : places[-1] + 1][::-1]
    return order
