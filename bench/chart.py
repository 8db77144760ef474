"""Draws the benchmark's tables as an SVG chart: a bar for each ratio, and a mark at its target.

It reads the output of `make bench`, or a page that holds it, and writes to standard output. A line
such as "Sundog 0.1.0 on MACHINE" starts a group of bars, and each table row with the benchmark's
eight columns and a ratio becomes a bar, on a logarithmic scale. All other text is ignored.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

LINE, LABELS, PLOT, MARGIN = 22, 520, 420, 16  # pixels
LOWEST, HIGHEST = 1 / 8, 16  # the ratios at the ends of the scale
COLOURS = {"met": "#2166ac", "missed": "#d6604d", "": "#999999"}


@dataclass
class Comparison:
    label: str
    ratio: float
    target: float | None
    verdict: str


def short_name(against: str) -> str:
    return against.split(":")[0].split(",")[0]


def read_tables(text: str) -> list[str | Comparison]:
    """Return the comparisons that have a ratio, each table's after the name of its machine."""
    lines: list[str | Comparison] = []
    for line in text.splitlines():
        if line.startswith("Sundog ") and line[7:8].isdigit():
            lines.append(line.partition(" on ")[2])
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) == 8 and cells[7] in COLOURS and cells[5]:
            work, _, _, against, _, ratio, target, verdict = cells
            label = f"{work} / {short_name(against)}"
            lines.append(
                Comparison(label, float(ratio), float(target) if target else None, verdict)
            )
    return lines


def place(ratio: float) -> int:
    fraction = math.log(min(max(ratio, LOWEST), HIGHEST) / LOWEST, HIGHEST / LOWEST)
    return LABELS + round(PLOT * fraction)


def text_at(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'


def upright(x: int, top: int, bottom: int, colour: str, width: int = 1) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def draw_comparison(comparison: Comparison, y: int) -> list[str]:
    shapes = [
        upright(place(2**power), y, y + LINE, "#777777" if power == 0 else "#dddddd")
        for power in range(round(math.log2(LOWEST)), round(math.log2(HIGHEST)) + 1)
    ]
    shapes += [
        text_at(LABELS - 8, y + 15, comparison.label, 'text-anchor="end"'),
        f'<rect x="{LABELS}" y="{y + 5}" width="{place(comparison.ratio) - LABELS}" '
        f'height="{LINE - 10}" fill="{COLOURS[comparison.verdict]}"/>',
        text_at(LABELS + PLOT + 10, y + 15, f"{comparison.ratio:.2f} {comparison.verdict}"),
    ]
    if comparison.target:
        shapes.append(upright(place(comparison.target), y + 2, y + LINE - 2, "black", 2))
    return shapes


def draw(lines: list[str | Comparison]) -> str:
    shapes = []
    for number, line in enumerate(lines):
        y = MARGIN + number * LINE
        if isinstance(line, str):
            shapes.append(text_at(MARGIN, y + 15, line, 'font-weight="bold"'))
        else:
            shapes += draw_comparison(line, y)
    y = MARGIN + (len(lines) + 1) * LINE
    centred = 'text-anchor="middle"'
    shapes += [text_at(place(ratio), y - 6, f"{ratio:g}", centred) for ratio in (0.25, 1, 4, 16)]
    caption = "Sundog's speed over the other's; a black mark is the target"
    shapes.append(text_at(LABELS + PLOT // 2, y + 14, caption, centred))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LABELS + PLOT + 100} {y + 28}" '
        'font-family="sans-serif" font-size="12">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    try:
        text = "\n".join(path.read_text(encoding="utf-8") for path in parser.parse_args().files)
        lines = read_tables(text)
    except (OSError, ValueError) as error:
        sys.exit(f"chart.py: error: {error}")
    if not any(isinstance(line, Comparison) for line in lines):
        sys.exit("chart.py: error: the files hold no table of the benchmark")
    print(draw(lines))


if __name__ == "__main__":
    main()
