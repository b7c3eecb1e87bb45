"""WMT21 TED talks: professional translators marked the errors of each translation."""

from dataclasses import replace
from functools import partial

from metaeval.data.catalogue.entry import Entry, Paths, pinned
from metaeval.data.dataset import Dataset, Reading
from metaeval.data.load import load_inputs
from metaeval.data.options import ReadOptions


def _read(file: str, reference: str, paths: Paths) -> Dataset:
    options = ReadOptions(reference=(reference,), quoting="none", document="doc")
    return replace(load_inputs([paths[file]], options), reading=Reading())


def _entry(pair: str, languages: str, reference: str, sha256: str, *traps: str) -> Entry:
    file = f"mqm_ted_{pair}.tsv"
    return Entry(
        name=f"wmt21-ted-{pair}",
        task="translation",
        summary=f"529 segments of five talks, {languages} by 13 systems, with experts' MQM errors",
        citation=(
            'Freitag et al., "Results of the WMT21 Metrics Shared Task", WMT 2021. The method: '
            'Freitag et al., "Experts, Errors, and Context", TACL 2021.'
        ),
        credit="Errors were marked by professional translators for Freitag and colleagues.",
        licence="Apache-2.0.",
        protocol=(
            "A translation's rating is the sum of its errors: 5 for a major one, 1 for a minor one "
            "and 0.1 for minor punctuation, so lower is better. Pearson's r over the 13 systems, "
            f"and Kendall's tau-b over all segments, with {reference} as the reference."
        ),
        traps=(
            *traps,
            "The segments come from five talks, and intervals resample the talks. The papers "
            'resample segments, as --document "" does.',
            "More than half the translations have no error, so a coefficient's rule for ties "
            "matters.",
            "BLEU and chrF rank systems differently as corpus scores and as means of sentences.",
            "WMT's official system scores include the segments that nobody rated. Ours do not.",
            "A translation has one rater, so agreement between raters cannot be measured.",
        ),
        defaults={
            "metrics": ("bleu", "chrf", "ter"),
            "coefficients": ("kendall", "pearson"),
            "levels": ("pooled", "system"),
        },
        folder="wmt21-ted-mqm",
        files=pinned(
            "google/wmt-mqm-human-evaluation",
            "7fadea281aff8db61cc72fc3d469a4dca78b82a6",
            f"ted/{pair}",
            {file: sha256},
        ),
        read=partial(_read, file, reference),
    )


ENGLISH_GERMAN = _entry(
    "ende",
    "English to German",
    "ref",
    "3952dc904997dda31c03421243862cb8a093f9a712fd90dc97b9709b4bb387b3",
    "variant=rouge_score discards German's umlauts and ß. The bare ROUGE names keep them.",
)
CHINESE_ENGLISH = _entry(
    "zhen",
    "Chinese to English",
    "refB",
    "d91fc0dd21c1949f1e7570671d01ceb1798ebd8d7ea8998844b1a35983de4ed3",
    "The other human translation, ref, is rated below every system. With it as the reference, "
    "BLEU's correlation over systems turns negative.",
)
