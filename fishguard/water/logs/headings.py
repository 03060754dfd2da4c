"""From the rows of words above the data to one heading a column."""

import re
from itertools import zip_longest

import numpy as np

from fishguard.water.names import meaning

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

NAMES_A_TIME = re.compile(r"time|date|year|epoch|^ts$|^\W?yy|时间|時間|日期", re.I)
_MOST_ROWS = 4


def find_headings(
    words: list[Row], above: list[Row], spaced_lines: list[str] | None
) -> tuple[list[str], str]:
    """The headings, and the text before them. `words` are those of the rows `above` that may be a heading.

    `spaced_lines` are the file's lines, if only spaces part its cells.
    """
    rows = words[
        max(range(len(words))[-_MOST_ROWS:], key=lambda at: (*_merit(words[at][1]), at), default=0) :
    ]
    preamble = [" ".join(cells).strip() for line, cells in above if not rows or line < rows[0][0]]
    layers = [
        _under(spaced_lines[rows[0][0] - 1], spaced_lines[line - 1])
        if spaced_lines and len(cells) < len(rows[0][1])
        else cells
        for line, cells in rows
    ]
    headings = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip_longest(*layers, fillvalue="")]
    return _explained(headings, preamble), "\n".join(preamble)


def _merit(cells: list[str]) -> tuple[int, bool, int]:
    """The heading starts at the row that names the most quantities, or else a time. The rest hold units."""
    named = sum(found.is_named for cell in cells if (found := meaning(cell)))
    timed = not named and any(map(NAMES_A_TIME.search, cells))
    return named, timed, 0 if named or timed else sum(map(bool, cells))


def _under(top: str, line: str) -> list[str]:
    """Spaces leave no empty cell where a column has no unit, so each word goes to the heading above it."""
    middles = [sum(word.span()) for word in re.finditer(r"\S+", top)]
    cells = [""] * len(middles)
    for word in re.finditer(r"\S+", line):
        cells[int(np.abs(np.subtract(middles, sum(word.span()))).argmin())] = word[0]
    return cells


def _explained(headings: list[str], preamble: list[str]) -> list[str]:
    """A preamble may say what a heading's code stands for, as in "# 106484 00300 Dissolved oxygen"."""
    legend = {}
    for line in preamble:
        if entry := re.match(r"\W*((?:[A-Za-z]*\d+[\s_:=]+){1,3})(\D.*)", line):
            legend["_".join(re.findall(r"[^\W_]+", entry[1]))] = entry[2]
    codes = (heading.partition(" ")[0] for heading in headings)
    return [
        f"{code} {legend[code]}" if code in legend and not meaning(heading) else heading
        for code, heading in zip(codes, headings, strict=True)
    ]
