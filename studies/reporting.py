"""What the study scripts share: their common flags, and Markdown and figures without data text."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

import metaeval
from metaeval.data.catalogue.registry import entries
from metaeval.errors import InputError
from metaeval.render.figures.drawing import export
from metaeval.render.figures.plots import Plot
from metaeval.stats.names import COEFFICIENTS

ROOT = Path(__file__).resolve().parent.parent
_FEWEST_DRAWS = 100


def argument_parser(description: str | None, *, draws: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=ROOT / "reports", help="default: reports/")
    if draws:
        parser.add_argument("--draws", type=_draws, default=1000, help="bootstrap draws")
        parser.add_argument("--seed", type=int, default=0)
    return parser


def suite_parser(description: str | None, default: str) -> argparse.ArgumentParser:
    parser = argument_parser(description)
    parser.add_argument("suite", nargs="?", default=ROOT / "studies" / default, help="a suite file")
    return parser


def run_suite(options: argparse.Namespace) -> metaeval.Results:
    """A published page must not quietly lack a study or a metric."""
    suite = metaeval.evaluate(options.suite, draws=options.draws, seed=options.seed)
    for note in suite.gaps_in_suite["note"]:
        raise InputError(note)
    return suite


def _draws(text: str) -> int:
    if not text.isdecimal() or int(text) < _FEWEST_DRAWS:
        raise argparse.ArgumentTypeError(f"the report's tests need at least {_FEWEST_DRAWS}")
    return int(text)


def run_script(main: Callable[[], None]) -> None:
    """Bad input ends a script as it ends the `metaeval` command: one line, and status 2."""
    try:
        main()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def in_words(coefficient: str) -> str:
    return COEFFICIENTS[coefficient].title


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    if pd.isna(value):
        return "undefined"
    return f"{value:{'+' if signed else ''}z.{decimals}f}"


def with_interval(value: float, low: float, high: float, *, signed: bool = False) -> str:
    interval = "" if pd.isna(low) else f" [{number(low)}, {number(high)}]"
    return number(value, signed=signed) + interval


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int) -> str:
    """A Markdown table whose columns after the first `text_columns` are aligned as numbers."""
    rule = ["---" if n < text_columns else "--:" for n in range(len(headings))]
    lines = ([str(cell).replace("|", r"\|") for cell in row] for row in (headings, rule, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def credits_of(names: Iterable[str]) -> list[str]:
    """A section that credits those of the named inputs that are catalogue sets."""
    by_source: dict[tuple[str, str], list[str]] = {}
    for entry in filter(None, map(entries().get, dict.fromkeys(names))):
        by_source.setdefault((entry.citation, entry.credit), []).append(entry.name)
    lines = [f"- {codes(sets)}: {' '.join(source)}" for source, sets in by_source.items()]
    return ["## Data", "\n".join(lines)] if lines else []


def save_chart(chart: Callable[[], Plot], folder: Path, name: str, description: str) -> str:
    """Write the figure, and return the Markdown that shows it."""
    path = folder / "figures" / f"{name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(export(chart, ["png"])["png"])
    return f"![{description}](figures/{name}.png)"


def write_page(path: Path, blocks: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")
    print(f"Wrote {path}")
