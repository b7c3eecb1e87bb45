"""`metaeval sample`: from the options and any earlier rounds to a sheet and its key."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.dataset import Dataset
from metaeval.data.direction import is_lower_better
from metaeval.data.formats.rating_sheet import find_key
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.sheets import key as keys
from metaeval.data.sheets.drawing import draw_sheet
from metaeval.data.sheets.joining import sheet_token
from metaeval.data.sheets.key import Form, Key
from metaeval.data.sheets.page import rating_page
from metaeval.data.sheets.rounds import drawn_from
from metaeval.data.sheets.writing import check_path, spreadsheet, write_sheet
from metaeval.data.sources import is_catalogue_name
from metaeval.errors import InputError
from metaeval.prose import counted, in_prose
from metaeval.study.loading import pinned_inputs
from metaeval.study.model import Study
from metaeval.study.request import Request

_SCALES = "scale", "rating_range", "pairs"
_DIRECTIONS = "lower_is_better", "higher_is_better"
_RESERVED = (*keys.IDENTITY, *keys.SHOWN, *keys.SIDES, keys.ID, keys.RATER, "")
_RESERVED_IN_A_PAGE = keys.COMMENT, keys.TIME, keys.SHOWN_FIRST


def sample_request(request: Request, out: str | Path | None) -> tuple[Path, Key]:
    is_loaded = isinstance(request.source, Dataset)
    study = request.study.over(request.source.defaults if is_loaded else {})
    earlier = sorted(_open_keys(study.after), key=lambda key: len(key.after))
    last = earlier[-1] if earlier else None
    if last:
        study = study.over(_carried_over(last, study, request))
    strata = [name for key in earlier if key.strata for name in key.strata.columns]
    reading = _for_reading(study, strata, is_loaded)
    dataset, _ = replace(request, study=reading).load()
    if not dataset.has("candidate"):
        raise InputError(f"{dataset.name} has no text to rate. Name its column with --candidate.")
    if dataset.reading.keys:
        raise InputError(
            "A sheet is among the inputs. Give the outputs alone, and the sheet with --after."
        )

    path = Path(out or (_next_path(last) if last else f"{dataset.name}-sheet.csv"))
    check_path(path)
    is_page = path.suffix.lower() == ".html"
    for name in ("instructions", "image_side", "max_page_mb"):
        if name in study.model_fields_set and not is_page:
            raise InputError(
                f"--{name.replace('_', '-')} is for a page. Give --out {path.with_suffix('.html')}."
            )
    form = _form(study, earlier, is_page)
    size = study.size
    if "size" not in study.model_fields_set and not (earlier or form.pairs or study.strata):
        size = max(size, _enough_for_a_verdict(dataset))
    key = draw_sheet(
        dataset, form, size=size, seed=study.seed, strata=study.strata, earlier=earlier
    )
    assert key.population
    key.population.inputs = _from_folder(request.source, path.parent)
    key.population.options = reading.model_dump(
        mode="json", include=set(ReadOptions.model_fields), exclude_defaults=True
    )
    page = partial(rating_page, image_side=study.image_side, max_mb=study.max_page_mb)
    return path, write_sheet(key, path, page if is_page else spreadsheet)


def _enough_for_a_verdict(dataset: Dataset) -> int:
    """Items are drawn whole, so with many systems the usual size holds too few of them."""
    sizes = dataset.candidates["item"].value_counts()
    return int(sizes.iloc[:FEWEST_ITEMS].sum()) if len(sizes) >= FEWEST_ITEMS else 0


def describe_sheet(path: Path, key: Key) -> str:
    form, counts = key.form, Counter(row.stratum for row in key.rows)
    size = counted(len(key.rows) // 2, "pair") if form.pairs else counted(len(key.rows), "output")
    asked = in_prose(form.dimensions) + (f" ({form.scale})" if form.scale else "")
    lines = [f"Sheet for the raters: {path}, with {size} to rate on {asked}"]
    lines[0] += f", from {counted(len({row.output['item'] for row in key.rows}), 'item')}"
    for name, whole in key.strata.sizes.items() if key.strata else ():
        lines.append(f"  {name or '(empty)'}: {counts[name]:,} of {whole:,}")
    lines.append(f"Key, to be kept from them: {key.path}")
    if key.suffix == ".html":
        files = f"{shlex.quote(str(path.with_suffix('')))}-NAME.csv"
        lines.append(
            f"Put the raters' saved files beside the key, and give each: metaeval run {files}"
        )
    else:
        files = shlex.quote(str(path))
        lines.append(f"Once it is filled in and beside its key, run: metaeval run {files}")
    if key.after:
        lines.append("Give the files of the earlier rounds with it.")
    if not form.pairs:
        outputs = shlex.join(drawn_from(key))
        lines.append(f"For each system's human score: metaeval estimate {outputs} {files}")
    return "\n".join(lines)


def _open_keys(paths: Sequence[Path]) -> list[Key]:
    found = {}
    for path in (each.expanduser() for each in paths):
        if not (token := sheet_token(path)):
            raise InputError(
                f"--after {path}: there is no rating sheet of that name. Give an earlier sheet, a "
                "file that a rater saved, or the key."
            )
        found[token] = keys.read_key(find_key(token, str(path), path.parent, paths))
    return list(found.values())


def _carried_over(last: Key, study: Study, request: Request) -> dict[str, Any]:
    """An earlier round's options, for those that are not given."""
    form = last.form
    options: dict[str, Any] = {"rate": form.dimensions}
    if last.population and last.population.inputs and not isinstance(request.source, Dataset):
        options |= last.population.options
    if study.model_fields_set.isdisjoint(_SCALES):
        options |= {"scale": form.steps, "rating_range": form.rating_range, "pairs": form.pairs}
    return options


def _for_reading(study: Study, strata: Sequence[str], is_loaded: bool) -> Study:
    """The scale and the directions are for the ratings to come, and not for any in the input."""
    options = study.without(("scale", "rating_range", *_DIRECTIONS)).given
    for name in _DIRECTIONS:
        if others := [n for n in getattr(study, name) if not column_names.find(n, study.rate)]:
            options[name] = others
    if (study.scale or study.rating_range) and not (is_loaded or study.after):
        options.setdefault("rating", ("",))
    return Study.of(options | {"strata": (*study.strata, *strata)})


def _next_path(last: Key) -> Path:
    number = len(last.after) + 1
    stem = last.stem.removesuffix(f"-{number}")
    return last.path.with_name(f"{stem}-{number + 1}{last.suffix}")


def _from_folder(source: Any, folder: Path) -> list[str]:
    """The inputs, or none if any could not be named again."""
    inputs = pinned_inputs(source)
    if isinstance(source, Dataset) or not all(isinstance(one, str | Path) for one in inputs):
        return []
    return [
        one if is_catalogue_name(one) else Path(os.path.relpath(one, folder.resolve())).as_posix()
        for one in inputs
    ]


def _form(study: Study, earlier: Sequence[Key], is_page: bool) -> Form:
    dimensions = [name.strip() for name in study.rate] or ["rating"]
    taken = list(map(column_names.fold, (*_RESERVED, *(_RESERVED_IN_A_PAGE if is_page else ()))))
    for name in dimensions:
        if column_names.fold(name) in taken:
            raise InputError(f"A dimension cannot be called {name!r} here. Choose another name.")
        taken.append(column_names.fold(name))
    form = Form(
        dimensions=dimensions,
        steps=_steps(study, earlier, is_page),
        rating_range=study.rating_range,
        pairs=study.pairs,
        instructions=earlier[-1].form.instructions if earlier else "",
    )
    if study.instructions:
        with Content.of(study.instructions, ReadOptions()).text() as text:
            form.instructions = text.read().strip()
    for name in dimensions:
        if (is_lower := _is_lower_better(name, form, study, earlier)) is not None:
            (form.lower_is_better if is_lower else form.higher_is_better).append(name)
    for key in earlier:
        if clash := key.form.clash(form):
            raise InputError(
                f"This sheet and that of {key.path} could not be one study: {clash}. Leave out the "
                "options for the scale, which carry over."
            )
    return form


def _steps(study: Study, earlier: Sequence[Key], is_page: bool) -> list[str]:
    steps = [step.strip() for step in study.scale]
    if len(given := [name for name in _SCALES if getattr(study, name)]) > 1:
        flags = " or ".join(f"--{name.replace('_', '-')}" for name in given)
        raise InputError(f"A sheet has one scale. Give {flags}, and not several.")
    if steps and len({*map(word, steps)} - {"", keys.SKIPPED}) < max(len(steps), 2):
        raise InputError(
            f"--scale needs two or more different steps, none of them {keys.SKIPPED!r}. Give it "
            "once for each, from the lowest: --scale poor --scale fair --scale good."
        )
    if given or not is_page:
        return steps
    if earlier:
        raise InputError(
            f"{earlier[-1].path} does not say on which scale its sheet was rated. Give that scale "
            "with --rating-range or --scale."
        )
    return list(keys.PASS_OR_FAIL)


def _is_lower_better(name: str, form: Form, study: Study, earlier: Sequence[Key]) -> bool | None:
    """None where the scale is not known, so that the ratings will have to show it."""
    low, high = (bool(column_names.find(name, getattr(study, option))) for option in _DIRECTIONS)
    if low and high:
        raise InputError(f"Give {name!r} to --lower-is-better or --higher-is-better, not both.")
    if form.pairs or tuple(form.steps) == keys.PASS_OR_FAIL:
        if low:
            raise InputError(
                f"With {form.scale}, the raters say which is good. Leave out --lower-is-better, or "
                "give a scale with --rating-range or --scale."
            )
        return False
    for key in () if low or high else earlier:
        low, high = (
            low or name in key.form.lower_is_better,
            high or name in key.form.higher_is_better,
        )
    if low or high:
        return low
    if not form.scale:
        return None
    labels = {float(step): word(label) for step, label in enumerate(form.steps)}
    return is_lower_better("The sheet", name, labels, form.rating_range or (0, 1))
