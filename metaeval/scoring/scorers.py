"""Which metrics a study scores, and under which labels."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import chain

import numpy as np

from metaeval.analyses.agreement.leaderboard import BASELINE
from metaeval.data.column_names import find
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, MetricError
from metaeval.metrics.base import Metric
from metaeval.metrics.spec import as_metric, split_label
from metaeval.metrics.vqa import CONSENSUS_REFERENCES
from metaeval.prose import some
from metaeval.scoring.columns import computed_judges, named_columns
from metaeval.scoring.options import Labelled, ScoringOptions, label_of
from metaeval.study.model import Study
from metaeval.text.tokenizers import Tokenizer, tokenize

_FLAGS = {"references": "--reference", "source": "--source", "image": "--image"}
_OVERLAP = ("bleu", "chrf", "rouge1", "rouge2", "rougeL", "meteor")
_SHORT_ANSWER_TOKENS = 4
_SAMPLE = 500


def resolve_metrics(dataset: Dataset, options: ScoringOptions) -> dict[str, Metric]:
    return metrics_of(dataset, chosen_metrics(dataset, options))


def chosen_metrics(
    dataset: Dataset, options: ScoringOptions, baseline: bool | None = None
) -> dict[str, object]:
    """By label, those that are named, even if that is none, or else those that suit the data.

    baseline: whether `length` joins them. By default it is only among those that suit the data.
    """
    choices, columns = list(options.metrics), column_labels(dataset, options)
    if "metrics" not in options.model_fields_set:
        unwanted = {*columns, *([] if baseline is None else [BASELINE])}
        unwanted |= {each.label for each in options.add_metrics if isinstance(each, Labelled)}
        choices = [spec for spec in default_metrics(dataset) if spec not in unwanted]
    choices += [*options.add_metrics, *[BASELINE] * bool(baseline and dataset.has("candidate"))]
    choices = list(map(_with_label, [*choices, *computed_judges(dataset, options)]))
    # To label a metric that is there already is to rename it.
    renamed = [each.choice for each in choices if isinstance(each, Labelled)]
    choices = [each for each in choices if each not in renamed]
    if baseline and sum(label_of(each) == BASELINE for each in choices) > 1:
        choices.pop()
    chosen: dict[str, object] = {}
    labels = [label_of(choice) for choice in choices]
    for choice, label in zip(choices, labels, strict=True):
        if isinstance(choice, partial) and labels.count(label) > 1:
            arguments = [
                *map(repr, choice.args),
                *(f"{k}={v!r}" for k, v in choice.keywords.items()),
            ]
            label += f"({','.join(arguments)})"
        if label == "<lambda>" and chosen.get(label, choice) is not choice:
            label += f" {sum(other.startswith(label) for other in chosen) + 1}"
        if label in columns:  # A user's column keeps its name.
            label += " (computed)"
        choice = choice.choice if isinstance(choice, Labelled) else choice
        first = chosen.setdefault(label, choice)
        if first != choice and not _is_same(first, choice):
            raise InputError(
                f"Two different metrics are called {label}. Give each a name of its own."
            )
    return chosen


def metrics_of(dataset: Dataset, choices: Mapping[str, object]) -> dict[str, Metric]:
    metrics = {label: as_metric(choice) for label, choice in choices.items()}
    for label, metric in metrics.items():
        with MetricError.blaming(label):
            _check_needs(dataset, label, metric)
    return {label: metric.pinned() for label, metric in metrics.items()}


def column_labels(dataset: Dataset, options: ScoringOptions) -> dict[str, str]:
    """Scored columns and judges' columns by label."""
    return {
        each.label: each.columns.get("", each.label) for each in named_columns(dataset, options)
    }


def with_focus(dataset: Dataset, study: Study, absent: Collection[str]) -> Study:
    """The study with its focus as a label, and among its metrics or scored columns."""
    if study.focus is None:
        return study
    focus = _with_label(study.focus)
    label, target = label_of(focus), focus.choice if isinstance(focus, Labelled) else focus
    known = chosen_metrics(dataset, study, study.baseline) | column_labels(dataset, study)
    changes: dict[str, object] = {}
    if label in known or label in absent:
        pass
    elif focus is target and (same := [name for name in known if known[name] == target]):
        label = same[0]
    elif isinstance(target, str) and find(target, dataset.extra.columns):
        others = [name for name in study.scores if name != target]
        changes["scores"] = (*others, target if focus is target else f"{label}={target}")
    else:
        with MetricError.blaming(label):
            try:
                as_metric(target)
            except InputError as error:
                raise InputError(
                    f"--focus names no column, and none of {some(known, 10)}. {error}"
                ) from error.__cause__
        changes["add_metrics"] = (*study.add_metrics, focus)
    return Study.of({**study.given, **changes, "focus": label})


def without_columns(study: Study, labels: Collection[str]) -> Study:
    def is_kept(name: object) -> bool:
        return not {label_of(name), label_of(_with_label(name))} & set(labels)

    kept = {key: tuple(filter(is_kept, getattr(study, key))) for key in ("scores", "judges")}
    changed = {key: names for key, names in kept.items() if names != getattr(study, key)}
    return Study.of({**study.given, **changed}) if changed else study


def _with_label(choice: object) -> object:
    label, spec = split_label(choice) if isinstance(choice, str) else ("", "")
    return Labelled(label, spec) if label else choice


def _is_same(first: object, second: object) -> bool:
    """Two spellings of one spec, or a saved metric and its spec."""
    has_spec = isinstance(first, str) or isinstance(second, str)
    return has_spec and as_metric(first).signature == as_metric(second).signature


def default_metrics(dataset: Dataset) -> list[str]:
    """The specs that suit the data. No model metric is among them: those download weights."""
    if not dataset.has("candidate"):
        return []
    references = _sample_references(dataset)
    if not references:
        return [BASELINE]
    specs = list(_OVERLAP)
    if dataset.candidates["item"].nunique() > 1:  # IDF over one item is zero everywhere.
        specs.append("cider")
    if _are_short_answers([text for texts in references for text in texts]):
        specs.remove("rouge2")  # A one-word answer has no bigram.
        if np.median([len(texts) for texts in references]) >= CONSENSUS_REFERENCES:
            specs.append("vqa")
        specs += ["exact_match", "token_f1"]
    return [*specs, BASELINE]


def _check_needs(dataset: Dataset, label: str, metric: Metric) -> None:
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


def _sample_references(dataset: Dataset) -> list[list[str]]:
    """The references that are not blank, of evenly spaced items that have any."""
    if not dataset.has("references"):
        return []
    by_item = dataset.candidates.drop_duplicates("item")["references"]
    usable = [texts for texts in by_item if any(map(str.strip, texts))]
    return [list(filter(str.strip, texts)) for texts in usable[:: len(usable) // _SAMPLE + 1]]


def _are_short_answers(texts: list[str]) -> bool:
    tokenizer = Tokenizer("whitespace")  # It also splits the scripts written without spaces.
    lengths = [len(tokenize(text, tokenizer)) for text in texts[:: len(texts) // _SAMPLE + 1]]
    return bool(np.median(lengths) <= _SHORT_ANSWER_TOKENS)
