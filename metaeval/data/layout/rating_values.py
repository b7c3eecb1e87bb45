"""What each cell of a column of ratings stands for: a number, a step of a scale, or no rating."""

import re
import shlex
from dataclasses import replace

import numpy as np

from metaeval.arrays import Floats
from metaeval.data.cells import (
    YES_OR_NO,
    is_missing,
    is_number,
    parse_number,
    to_numbers,
    with_words,
    word,
)
from metaeval.data.groups import map_distinct
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_quoted, notice
from metaeval.prose import counted, some

_MOST_STEPS = 20
_NO_NUMBER = "is not a number"
_WORDS = "List all the words, lowest first, with --scale. If they have no order, use --nominal."
# As forms write a step of a scale: `4 - Agree`, `4 (agree)`, `4. Agree`.
_LABELLED_STEP = re.compile(r"(-?[0-9]+)(?: ?[-–:=(] ?|\. )(?=[^\W\d_])")
_NO_ANSWER = re.compile(
    r"(?:(?P<step>-?[0-9]+)\W+)?(?:i )?(?:do(?:n['’]?t| not) know|dk|n/?a|not applicable|"
    r"does(?:n['’]?t| not) apply|no answer|not (?:answered|rated)|skip(?:ped)?|prefer not to \w+|"
    r"(?:can['’]?t|can ?not|unable to) (?:say|tell|judge|rate|assess))"
    r"(?: ?[/(,].*|\W*)"
)
_TWO_RATINGS = r"([0-9]|10),([0-9]|10)|[0-9]{2,3},[0-9]{2,3}"
# In the middle of a scale these are a step like `neutral`.
_UNSURE = re.compile(r"\b(unsure|not sure|no opinion|unknown|other)\W*$")


def drop_advice(column: Column, cell: Cell) -> str:
    """A filter can only drop a whole cell, and so none of a list's values."""
    if cell not in column.cells.tolist():
        return "Correct it."
    rule = shlex.quote(f"{column.name}={word(cell)}")
    return (
        f"Correct it, or drop its rows with --exclude {rule if len(rule) < 80 else 'or --where'}."
    )


def _refusal(column: Column, whole: Column, cell: Cell, problem: str) -> InputError:
    """A scale cannot help among numbers, nor a filter where no cell can be read."""
    cells = {c for c in column.cells if not is_missing(c)}
    has_numbers = any(map(is_number, cells))
    if not has_numbers and (len(cells) > _MOST_STEPS or word(cell)[:1] in "[{"):
        remedies = ["Name the column of ratings with --rating."]
    else:
        remedies = [] if has_numbers else [_WORDS]
        if has_numbers or problem != _NO_NUMBER:
            remedies.insert(0, drop_advice(whole, cell))
    return column.error(cell, f"{shown(cell)} {problem}. {' '.join(remedies)}")


def read_values(given: Column, whole: Column, options: ReadOptions) -> tuple[Floats, list[Finding]]:
    """NaN for no rating. whole: the column before its lists were split."""
    column = _without_non_answers(given, options)
    distinct, notes = list(dict.fromkeys(column.cells)), []
    if (meanings := _word_meanings(column, whole, options)) is None:
        try:
            values = to_numbers(column, "")
        except InputError:
            for cell in distinct:
                if not (is_number(cell) or is_missing(cell)):
                    raise _refusal(column, whole, cell, _NO_NUMBER) from None
            raise
        commas = [cell for cell in distinct if "," in cell]
        is_open = not any(file.decimal for file in column.places.files)
        may_be_two = is_open and all(re.fullmatch(_TWO_RATINGS, word(cell)) for cell in commas)
        # Wholes and halves alone are decimals: a second rater would not give only 0 and 5.
        if may_be_two and (odd := [c for c in commas if not word(c).endswith((",0", ",5"))]):
            raise column.error(
                odd[0],
                f"{shown(odd[0])} may be one number or two ratings. Say which, with --decimal "
                "comma or --list-separator ','.",
            )
    else:
        found = map_distinct(lambda cell: meanings.get(word(cell), np.nan), column.cells)
        values = found.astype(float)
        used = sorted((meanings[w], w) for w in meanings.keys() & set(map(word, distinct)))
        listed = some((f"{mark(w, 'label')} = {value:g}" for value, w in used), 12)
        notes.append(notice("rating_words", f"Rating words were read as {listed}."))
    missing = np.flatnonzero(np.isnan(values))
    if len(spelled := missing[given.take(missing).filled()]):
        text = (
            f"{given.place(spelled[0])}: {mark_quoted(as_text(given.cells[spelled[0]]))} was "
            f"taken as no rating ({counted(len(spelled), 'such cell')} in all)."
        )
        notes.append(notice("word_for_no_rating", text))
    return values, notes


def is_non_answer(cell: Cell) -> bool:
    return is_missing(cell) or bool(_NO_ANSWER.fullmatch(word(cell)))


def _without_non_answers(column: Column, options: ReadOptions) -> Column:
    """`6 - Don't know` is no point of a scale, nor then is a bare 6, unless `scale` lists it."""
    listed = set(map(word, options.scale))
    worded = with_words(column.cells)
    found = {c: _NO_ANSWER.fullmatch(word(c)) for c in worded if word(c) not in listed}
    void = {each for cell, match in found.items() if match for each in (cell, match["step"])}
    if not void:
        return column
    return replace(column, cells=map_distinct(lambda c: "" if c in void else c, column.cells))


def _word_meanings(column: Column, whole: Column, options: ReadOptions) -> dict[str, float] | None:
    """The value of each word, or None where the column is one of numbers."""
    distinct = list(dict.fromkeys(column.cells))
    scale = {word(text): float(step) for step, text in enumerate(options.scale, 1)}
    if len(scale) < len(options.scale):
        raise InputError("--scale lists a word twice. Give each step of the scale once.")
    # A column of numbers is not searched through for words.
    words = {word(cell) for cell in distinct[:1000]}
    if words & scale.keys():
        meanings = scale
        problem = f"is not on the scale ({some(options.scale, 10)})"
    elif words & YES_OR_NO.keys():
        meanings = YES_OR_NO | {w: n for w in words if (n := parse_number(w, "point")) in (0, 1)}
        numbers = [w for w in words - meanings.keys() if parse_number(w, "point") is not None]
        opposed = [{w for w in words if YES_OR_NO.get(w) == side} for side in (0, 1)]
        # Beside other numbers, or beside `acceptable`, the word `good` is not just a yes.
        if numbers or any(len({w[0] for w in side} - {"t", "f"}) > 1 for side in opposed):
            return None
        problem = "is neither a yes nor a no"
    elif labelled := {w: float(step[1]) for w in words if (step := _LABELLED_STEP.match(w))}:
        # Often only the ends of the scale have a label.
        meanings = labelled | {w: float(w) for w in words if re.fullmatch("-?[0-9]+", w)}
        problem = "is not a numbered step of a scale"
        if len(labelled) < 2 or len(set(meanings.values())) < len(meanings):
            return None
        ends = min(meanings.values()), max(meanings.values())
        for cell in distinct:
            if labelled.get(word(cell)) in ends and _UNSURE.search(word(cell)):
                raise column.error(
                    cell,
                    f"{shown(cell)} may be no step of the scale. {drop_advice(whole, cell)} If it "
                    "is one, list all the steps, lowest first, with --scale.",
                )
    else:
        return None
    for cell in distinct:
        if word(cell) not in meanings and not is_missing(cell):
            raise _refusal(column, whole, cell, problem)
    return meanings
