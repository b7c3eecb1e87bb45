"""Which outputs go on a sheet: whole items, equal numbers from strata, or pairs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.dataset import Dataset, read_column, score_reader
from metaeval.data.grades import UnreadableError
from metaeval.data.groups import Cells, cells_of, determines, group, map_distinct, occurrence
from metaeval.data.sheets import key as keys
from metaeval.data.sheets.key import Form, Key, Population, Row, Strata, StrataColumns
from metaeval.errors import InputError
from metaeval.prose import counted, in_prose

_MOST_LABELS = 50  # A column with more holds replies, ids or a continuous score.


def draw_sheet(
    dataset: Dataset,
    form: Form,
    *,
    size: int,
    seed: int,
    strata: Sequence[str] = (),
    earlier: Sequence[Key] = (),
) -> Key:
    """About `size` rows of outputs that no earlier round has.

    strata: columns beside those of the earlier rounds. With "", every output has the same chance.
    """
    identities = dataset.candidates.reindex(columns=keys.IDENTITY, fill_value="").to_numpy(object)
    twins = occurrence(group(*identities.T)).tolist()
    names = cells_of(map(keys.fingerprint, identities.tolist(), twins))
    population = Population(size=len(dataset), digest=keys.digest(sorted(names)))
    is_new = _not_drawn(dataset.name, names, population, earlier)

    columns = {c: how for key in earlier if key.strata for c, how in key.strata.columns.items()}
    named = [column_names.find(name, columns) or name for name in strata if name]
    columns |= {name: "labels" for name in named if name not in columns}
    columns |= {name: "grades" for name in named if _holds_replies(dataset, name)}
    labels = stratum_names(dataset, columns)
    _check_strata(labels, columns, size + int((~is_new).sum()), form)
    _check_strata_unchanged(dataset, names, earlier)

    after = list(dict.fromkeys(token for key in earlier for token in (*key.after, key.sheet)))
    generator = np.random.default_rng([seed, len(after)] if after else seed)
    items = group(dataset.candidates["item"].to_numpy(dtype=object))
    if form.pairs:
        drawn, chances = _pairs(items, is_new, size, generator)
    else:
        codes = np.zeros_like(items) if "" in strata else group(labels)
        drawn, chances = _equally(codes, items, is_new, size, generator)

    outputs = _outputs(dataset, drawn.ravel(), form.dimensions)
    numbers = (generator.permutation(len(drawn)) + 1).repeat(drawn.shape[1]).tolist()
    token = keys.digest([ascii((outputs, numbers, form, after, columns))])[:8]
    rows = [
        Row(
            sheet_id=f"v{keys.VERSION}-{token}-{number:0{len(str(len(drawn)))}}",
            chance=chances[at],
            stratum=labels[at],
            twins=twins[at],
            output=output,
        )
        for at, number, output in zip(drawn.ravel(), numbers, outputs, strict=True)
    ]
    return Key(
        sheet=token,
        seed=seed,
        form=form,
        lower_is_better=sorted(dataset.lower_is_better & outputs[0].keys()),
        population=population,
        strata=_strata(columns, names, labels) if columns else None,
        after=after,
        earlier=dict(zip(names[~is_new], labels[~is_new], strict=True)),
        rows=rows,
    )


def stratum_names(dataset: Dataset, columns: StrataColumns) -> Cells:
    """Each output's, such as `fail | legal`."""
    parts = [
        [f"{grade:g}" for grade in read_column(dataset, name, score_reader(dataset)).values]
        if how == "grades"
        else map_distinct(word, dataset.column(name).cells)
        for name, how in sorted(columns.items())
    ]
    return cells_of(map(" | ".join, zip(*parts, strict=True)) if parts else [""] * len(dataset))


def _holds_replies(dataset: Dataset, name: str) -> bool:
    if len(set(dataset.labels(name))) <= min(_MOST_LABELS, len(dataset) / 2):
        return False
    try:
        grades = read_column(dataset, name, score_reader(dataset)).values
    except UnreadableError:
        return False
    return bool(np.isfinite(grades).mean() > 0.5)


def _strata(columns: StrataColumns, names: Cells, labels: Cells) -> Strata:
    sizes = dict(sorted(Counter(labels).items()))
    return Strata(columns=columns, digest=keys.digest(sorted(names + labels)), sizes=sizes)


def _check_strata(labels: Cells, columns: StrataColumns, size: int, form: Form) -> None:
    if columns and form.pairs:
        raise InputError(
            "Strata weigh rated outputs, and not votes. Leave out --strata or --pairs."
        )
    if (count := len(set(labels))) > max(size / 2, 1):
        raise InputError(
            f"--strata: {in_prose(list(map(repr, columns)))} would give {count:,} strata, and "
            f"{size:,} outputs are not two for each. Raise --size, or name a column with fewer "
            "values: bands of a score, or the grades that `metaeval score` reads in replies."
        )


def _check_strata_unchanged(dataset: Dataset, names: Cells, earlier: Sequence[Key]) -> None:
    for key in earlier:
        if (old := key.strata) and old != _strata(
            old.columns, names, stratum_names(dataset, old.columns)
        ):
            raise InputError(
                f"{dataset.name}: the values of {in_prose(list(map(repr, old.columns)))} have "
                f"changed since the sheet of {key.path} was drawn by them. Restore them. New "
                "values can stand in another column, which --strata may add."
            )


def _not_drawn(place: str, names: Cells, population: Population, earlier: Sequence[Key]) -> Bools:
    drawn: set[str] = set()
    for key in earlier:
        drawn |= (own := set(key.drawn))
        if not own <= set(names) or (key.population or population).digest != population.digest:
            raise InputError(
                f"The sheet of {key.path} was drawn from other outputs than the "
                f"{population.size:,} of {place}, so the rounds would not be one random sample. "
                "Give the same outputs and filters; --strata rates more of a part. For outputs "
                "that are new, draw a sheet from them alone, without --after."
            )
    if len(drawn) == len(names):
        raise InputError(
            f"The earlier sheets hold all {counted(len(names), 'output')} of {place}. For more "
            "ratings, give those sheets to more raters, or draw a sheet from new outputs alone."
        )
    return np.array([name not in drawn for name in names])


def _equally(
    strata: Ints, items: Ints, is_new: Bools, size: int, generator: np.random.Generator
) -> tuple[Ints, Floats]:
    """The drawn outputs, shape (rows, 1), and every output's chance.

    Items are drawn whole, so that systems meet on the same inputs, unless they lie across strata.
    """
    units = items if determines(items, strata) else np.arange(len(items))
    left = np.bincount(strata, is_new)
    is_drawn, chances = np.zeros(len(items), dtype=bool), np.zeros(len(items))
    # The smallest come first, so that the others share what they cannot fill.
    for done, stratum in enumerate(np.argsort(left, kind="stable")):
        own = np.flatnonzero((strata == stratum) & is_new)
        distinct, sizes = np.unique(units[own], return_counts=True)
        order = generator.permutation(len(distinct))
        share = (size - is_drawn.sum()) // (len(left) - done)
        chosen = distinct[order[: max(int((np.cumsum(sizes[order]) <= share).sum()), 1)]]
        is_drawn[own] = np.isin(units[own], chosen)
        chances[strata == stratum] = len(chosen) / len(np.unique(units[strata == stratum]))
    return np.flatnonzero(is_drawn)[:, None], chances


def _pairs(
    items: Ints, is_new: Bools, size: int, generator: np.random.Generator
) -> tuple[Ints, Floats]:
    """As `_equally`, with shape (rows, 2). Every item gives one pair before any gives a second."""
    shuffled = generator.permutation(np.flatnonzero(is_new))
    by_item = shuffled[np.argsort(items[shuffled], kind="stable")]
    seconds = np.flatnonzero(occurrence(items[by_item]) % 2)
    if not len(seconds):
        raise InputError(
            "--pairs: no item has two outputs left to compare. Name the column that an input's "
            "outputs share with --item, or leave out --pairs."
        )
    pairs = np.column_stack([by_item[seconds - 1], by_item[seconds]])
    owners = items[pairs[:, 0]]
    turns = occurrence(owners)
    chosen = np.lexsort((generator.random(len(pairs)), turns))[:size]
    shares = np.bincount(turns[chosen], minlength=turns.max() + 1) / np.bincount(turns)
    expected = np.bincount(owners, shares[turns], minlength=items.max() + 1)
    return pairs[np.sort(chosen)], (2 * expected / np.bincount(items))[items]


def _outputs(dataset: Dataset, drawn: Ints, dimensions: Sequence[str]) -> list[dict[str, object]]:
    roles = filter(dataset.has, ("item", "system", *keys.SHOWN, "document"))
    columns = {role: dataset.candidates[role].iloc[drawn].tolist() for role in roles}
    for name in map(str, dataset.extra.columns):
        clashes = column_names.find(name, [keys.ID, *columns, *dimensions])
        if not clashes and name not in dataset.reading.conflicts:
            columns[name] = dataset.column(name).take(drawn).labels().tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
