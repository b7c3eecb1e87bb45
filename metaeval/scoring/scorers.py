"""What a study scores: its metrics, columns and judges, resolved once into a list of scorers."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TypeVar

from metaeval.data import column_names
from metaeval.data.dataset import Dataset, holds_votes
from metaeval.data.layout.votes import separate_pairs
from metaeval.errors import InputError, reason_to_save, suggest
from metaeval.findings import method
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import ScoredColumn
from metaeval.metrics.fitted import Fitted
from metaeval.metrics.plugins.loading import installed_metrics
from metaeval.metrics.specs.parsing import as_metric, built_in_metrics, is_fitted_file, split_label
from metaeval.prose import some
from metaeval.scoring.defaults import default_metrics
from metaeval.scoring.options import BASELINE, Labelled, ScoringOptions, label_of

_T = TypeVar("_T")
_R = TypeVar("_R")
_FLAGS = {"references": "--reference", "source": "--source", "image": "--image"}


@dataclass(frozen=True, eq=False)
class Scorer:
    """A metric to compute, or a column to read.

    label: what tables call it. `gpt4_fluency` and `gpt4_coherence` share the label `gpt4`.
    is_judge: whether it answers on the raters' scale.
    dimension: the one that it is measured against, or "" for all.
    named: its own name, with the spec or function that a sweep builds it from again.
    """

    label: str
    source: Metric | ScoredColumn
    higher_is_better: bool
    is_judge: bool
    dimension: str
    named: Labelled

    @property
    def is_column(self) -> bool:
        return isinstance(self.source, ScoredColumn)

    @classmethod
    def of_metric(cls, label: str, metric: Metric) -> "Scorer":
        return cls(label, metric, metric.about.higher_is_better, False, "", Labelled(label, metric))

    @classmethod
    def of_column(cls, dataset: Dataset, column: str) -> "Scorer":
        is_higher = column_names.find(column, dataset.lower_is_better) is None
        return cls(column, ScoredColumn(column), is_higher, False, "", Labelled(column, column))


@dataclass(frozen=True)
class Names:
    """What is to be scored, as the options of these names spell it."""

    add_metrics: Sequence[object]
    scores: Sequence[str]
    judges: Sequence[object]

    def without(self, labels: Collection[str]) -> dict[str, tuple[object, ...]]:
        """By option, the names of everything but these labels."""
        return {
            option: tuple(each for each in given if label_of(_with_label(each)) not in labels)
            for option, given in vars(self).items()
        }


@dataclass(frozen=True, eq=False)
class Selection:
    """scorers: the metrics, then the computed judges, then the columns.

    dataset: the data as they score it, which for votes is a pair at a time.
    names: options that select the same again, with the focus among them.
    focus: a label, or "".
    skipped: by label, why a scorer cannot run on this data.
    """

    dataset: Dataset
    scorers: Sequence[Scorer]
    names: Names
    focus: str = ""
    skipped: Mapping[str, str] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, Metric]:
        return {s.named.label: s.source for s in self.scorers if isinstance(s.source, Metric)}


def attempt_each(
    work: Callable[[str, _T], _R], labelled: Mapping[str, _T], may_skip: bool
) -> tuple[dict[str, _R], dict[str, str]]:
    """By label, what the work gave and why it could not be done.

    A suite may skip what cannot run. A single study stops at once, before any further slow work.
    """
    done, skipped = {}, {}
    for label, each in labelled.items():
        try:
            done[label] = work(label, each)
        except InputError as error:
            if not may_skip:
                raise
            skipped[label] = reason_to_save(error)
    return done, skipped


def resolve(
    dataset: Dataset,
    options: ScoringOptions,
    *,
    use_defaults: bool = True,
    baseline: bool | None = None,
    focus: object = None,
    restored: Mapping[str, Metric] | None = None,
    may_skip: bool = False,
) -> Selection:
    """Decide what every name in the options stands for.

    use_defaults: whether the metrics that suit the data stand in where the options name none.
    baseline: whether `length` joins the metrics. By default it is only among the defaults.
    restored: by name, the scored columns that are known to hold a metric's scores.
    """
    restored = restored or {}
    given = Names(
        [*options.add_metrics, *(Labelled(*pair) for pair in restored.items())],
        [name for name in options.scores if name not in restored],
        options.judges,
    )
    choose = partial(_choose_metrics, options, use_defaults, baseline)
    focus_label, skipped = "", dict[str, str]()
    if focus is not None:
        columns = _column_scorers(dataset, given, options)
        known = {each.label: each.choice for each in choose(dataset, given, columns)}
        known |= {
            each.label: each.label if each.dimension else each.named.label for each in columns
        }
        focus_label = _focus_label(focus, known)
        if focus_label not in known:
            added, skipped = attempt_each(
                lambda _, own: _with_focus(dataset, given, own, known),
                {focus_label: focus},
                may_skip,
            )
            given = added.get(focus_label, given)
    columns = _column_scorers(dataset, given, options)
    dataset = _with_own_pairs(dataset, columns)
    chosen = choose(dataset, given, columns)
    built = {each.label: as_metric(each.choice) for each in chosen}
    usable, unmet = attempt_each(partial(_made_usable, dataset, built), built, may_skip)
    read = [name for each in usable.values() if isinstance(each, Fitted) for name in each.columns]
    dataset = _with_own_pairs(dataset, [Scorer.of_column(dataset, name) for name in read])
    computed = [
        replace(
            Scorer.of_metric(each.label, usable[each.label].pinned()),
            is_judge=each.is_judge,
            named=Labelled(each.label, each.choice),
        )
        for each in chosen
        if each.label in usable
    ]
    metrics = [each for each in computed if not each.is_judge]
    judges = _by_judge(dataset, [each for each in computed if each.is_judge], [*metrics, *columns])
    return Selection(dataset, [*metrics, *judges, *columns], given, focus_label, skipped | unmet)


def all_dimensions(dataset: Dataset) -> list[str]:
    return [*dataset.dimensions, *dataset.nominal_dimensions]


@dataclass(frozen=True)
class _Chosen:
    """A metric that has its label, and is not yet built."""

    label: str
    choice: object
    is_judge: bool


def _choose_metrics(
    options: ScoringOptions,
    use_defaults: bool,
    baseline: bool | None,
    dataset: Dataset,
    given: Names,
    columns: Sequence[Scorer],
) -> list[_Chosen]:
    column_labels = {each.label for each in columns}
    judges = [_with_label(each) for each in given.judges if _is_computed(dataset, each)]
    choices = list(options.metrics)
    if use_defaults and "metrics" not in options.model_fields_set:
        unwanted = column_labels if baseline is None else {*column_labels, BASELINE}
        choices = [spec for spec in default_metrics(dataset) if spec not in unwanted]
    added = list(map(_with_label, given.add_metrics))
    replaced = {each.label for each in added if isinstance(each, Labelled)}
    choices = [*(c for c in map(_with_label, choices) if label_of(c) not in replaced), *added]
    if baseline and dataset.has("candidate") and BASELINE not in map(label_of, choices + judges):
        choices.append(BASELINE)
    # To label a metric that is there already is to rename it.
    renamed = [each.choice for each in choices + judges if isinstance(each, Labelled)]
    choices = [each for each in choices + judges if each not in renamed]

    chosen: dict[str, _Chosen] = {}
    for label, each in zip(_labels(choices), choices, strict=True):
        label = f"{label} (computed)" if label in column_labels else label
        choice = _without_label(each)
        first = chosen.get(label, _Chosen(label, choice, False))
        if first.choice != choice and not _is_same(first.choice, choice):
            raise InputError(
                f"Two different metrics are called {label}. Give each a name of its own."
            )
        is_judge = first.is_judge or each in judges or choice in judges
        chosen[label] = replace(first, is_judge=is_judge)
    return list(chosen.values())


def _labels(choices: Sequence[object]) -> Iterator[str]:
    """Partials of one function are told apart by their arguments, and lambdas by a number."""
    uses = Counter(map(label_of, choices))
    lambdas: list[object] = []
    for choice in choices:
        label = label_of(choice)
        if isinstance(choice, partial) and uses[label] > 1:
            keywords = (f"{key}={value!r}" for key, value in choice.keywords.items())
            label += f"({','.join([*map(repr, choice.args), *keywords])})"
        elif label == "<lambda>":
            if choice not in lambdas:
                lambdas.append(choice)
            if earlier := lambdas.index(choice):
                label += f" {earlier + 1}"
        yield label


def _with_label(choice: object) -> object:
    label, spec = split_label(choice) if isinstance(choice, str) else ("", "")
    return Labelled(label, spec) if label else choice


def _without_label(choice: object) -> object:
    return choice.choice if isinstance(choice, Labelled) else choice


def _is_same(first: object, second: object) -> bool:
    """Two spellings of one spec, or a saved metric and its spec."""
    has_spec = isinstance(first, str) or isinstance(second, str)
    return has_spec and as_metric(first).signature == as_metric(second).signature


def _made_usable(
    dataset: Dataset, named: Mapping[str, Metric], label: str, metric: Metric
) -> Metric:
    if isinstance(metric, Fitted):
        metric = metric.with_plug_ins(label, named)
        for column in metric.columns:
            if column not in dataset.extra.columns:
                raise InputError(
                    f"{label} reads the column {column!r}, and {dataset.name} has no such column "
                    "of scores. Add it or, if it was read as something else, name it with --score."
                )
    return _check_needs(dataset, label, metric)


def _check_needs(dataset: Dataset, label: str, metric: Metric) -> Metric:
    for role, flag in _FLAGS.items():
        if role not in metric.about.needs:
            continue
        if not dataset.has(role):
            raise InputError(
                f"{label} needs {'a column of ' if role == 'references' else 'the '}{role}, "
                f"and {dataset.name} has none. Name the column with {flag}."
            )
        cells = dataset.candidates[role].to_numpy()
        texts = chain.from_iterable(cells) if role == "references" else cells
        if not any(map(str.strip, texts)):
            raise InputError(
                f"{label} needs {role if role == 'references' else 'the ' + role}, and every row "
                f"of {dataset.name} leaves that blank. Name another column with {flag}."
            )
    return metric


def _focus_label(focus: object, known: Mapping[str, object]) -> str:
    """known: by label, the spec, function or column that the study has under it."""
    label = label_of(_with_label(focus))
    if label in known:
        return label
    return next((other for other, choice in known.items() if choice == focus), label)


def _with_focus(dataset: Dataset, given: Names, focus: object, known: Collection[str]) -> Names:
    """The names, with a focus that was not among them."""
    focus = _with_label(focus)
    target = _without_label(focus)
    if isinstance(target, str) and column_names.find(target, dataset.extra.columns):
        name = target if focus is target else f"{label_of(focus)}={target}"
        return replace(given, scores=[*(each for each in given.scores if each != target), name])
    try:
        as_metric(target)
    except InputError as error:
        raise InputError(
            f"--focus names no column, and none of {some(known, 10)}. {error}"
        ) from error.__cause__
    return replace(given, add_metrics=[*given.add_metrics, focus])


def _is_computed(dataset: Dataset, judge: object) -> bool:
    """Whether a judge is a function or a metric. A column of the same name comes first."""
    if not isinstance(judge, str):
        return True
    name = _split_column_label(dataset, judge)[1]
    is_spec = ":" in name or name.partition("(")[0] in built_in_metrics() | installed_metrics()
    return (is_spec or is_fitted_file(name)) and not column_names.find(name, dataset.extra.columns)


def _split_column_label(dataset: Dataset, name: str) -> tuple[str, str]:
    """The label, or "", and what it names. A column's own name may hold an equals sign."""
    return ("", name) if column_names.find(name, dataset.extra.columns) else split_label(name)


def _by_judge(dataset: Dataset, judges: Sequence[Scorer], others: Sequence[Scorer]) -> list[Scorer]:
    """Computed judges such as `gpt4_fluency` and `gpt4_coherence` are one judge, `gpt4`."""
    splits = [column_names.split_name(each.label, all_dimensions(dataset)) for each in judges]
    stems = Counter(stem for stem, _ in splits)
    shared = {stem for stem, uses in stems.items() if uses > 1} - {each.label for each in others}
    return [
        replace(each, label=stem if stem in shared else each.label, dimension=dimension)
        for each, (stem, dimension) in zip(judges, splits, strict=True)
    ]


def _column_scorers(dataset: Dataset, given: Names, options: ScoringOptions) -> list[Scorer]:
    """What --score and --judge name. One that both name is a judge."""
    judges = [str(each) for each in given.judges if not _is_computed(dataset, each)]
    swapped = {column_names.find(name, dataset.extra.columns) for name in options.swapped.values()}
    found = {
        label: (columns, is_judge)
        for named, is_judge in ((given.scores, False), (judges, True))
        for label, columns in _expand(dataset, named, is_judge)
        if not set(columns.values()) <= swapped
    }
    unknown = options.swapped.keys() - found.keys()
    if unknown and options.swapped != dataset.defaults.get("swapped"):
        raise InputError(f"--swapped names {some(map(repr, unknown))}. Name it with --judge too.")
    return [
        replace(
            Scorer.of_column(dataset, columns[dimension]),
            label=label,
            is_judge=is_judge,
            dimension=dimension,
        )
        for label, (columns, is_judge) in found.items()
        for dimension in dict.fromkeys(["", *all_dimensions(dataset)])
        if dimension in columns
    ]


def _expand(
    dataset: Dataset, given: Sequence[str], is_judge: bool
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each label with its columns: by the dimension that each is for, or under "" for all."""
    known, dimensions = list(map(str, dataset.extra.columns)), all_dimensions(dataset)
    # The key says whether the label is a stem that was split off its columns' names.
    groups: dict[tuple[str, bool], dict[str, str]] = {}
    for label, name in (_split_column_label(dataset, each) for each in given):
        if column_names.is_pattern(name, known):
            if label:
                raise InputError(f"The label {label!r} cannot name a pattern. Name one column.")
            columns = column_names.matching_pattern(name, known, dimensions)
        elif not column_names.find(name, known) and (
            family := column_names.family(name, known, dimensions)
        ):
            groups[label or name, False] = {
                column_names.split_name(column, dimensions)[1]: column for column in family
            }
            continue
        elif is_judge and not label:
            columns = [name]
        else:  # A score that is named in full is measured against every dimension.
            dimension = column_names.split_name(name, dimensions)[1] if is_judge else ""
            groups[label or name, False] = {dimension: str(name)}
            continue
        for column in columns:
            stem, dimension = column_names.split_name(column, dimensions)
            groups.setdefault((stem, bool(dimension)), {})[dimension] = column
    for (label, is_stem), own in groups.items():
        if is_stem and (len(own) == 1 or (label, False) in groups):
            yield from ((column, {dimension: column}) for dimension, column in own.items())
        else:
            yield label, own


def _with_own_pairs(dataset: Dataset, columns: Sequence[Scorer]) -> Dataset:
    """The data as it must be for a judge's votes to be scores."""
    if not any(holds_votes(dataset, each.source.label) for each in columns):
        return dataset
    apart = separate_pairs(dataset)
    if apart is dataset:
        return dataset
    note = method(
        "pairs_separated",
        "A judge votes on pairs, so an output that is in several pairs counts once in each: "
        f"{len(dataset):,} outputs became {len(apart):,}.",
    )
    return replace(apart, notes=(*apart.notes, note))


def check_directions(selection: Selection, options: ScoringOptions) -> None:
    """Refuse a score whose name says that low is good, until an option says which way it points."""
    dimensions = all_dimensions(selection.dataset)
    labels = [each.label for each in selection.scorers]
    for name in options.higher_is_better:
        if name not in (*labels, *selection.skipped) and not column_names.find(name, dimensions):
            hint = suggest(name, [*labels, *dimensions])
            raise InputError(f"--higher-is-better {name} names no score or dimension. {hint}")
    for each in selection.scorers:
        if each.label in options.higher_is_better:
            if not each.higher_is_better:
                raise InputError(
                    f"Low is good on {each.label}, so leave it out of --higher-is-better."
                )
            continue
        # A judge takes the direction of its dimension, and a built-in metric knows its own.
        is_known = each.is_judge or (isinstance(each.source, Metric) and each.source.is_built_in)
        names = {each.label, each.source.label} if each.is_column else {each.label}
        if is_known or not each.higher_is_better:
            continue
        if any(map(column_names.suggests_low_is_good, names)):
            low = f"add --lower-is-better {shlex.quote(each.source.label)}"
            if not each.is_column:
                low = "declare it with higher_is_better=False"
            raise InputError(
                f"{each.label} is named like an error rate or a loss. If low scores are the good "
                f"ones, {low}. If high ones are, add --higher-is-better {shlex.quote(each.label)}."
            )
