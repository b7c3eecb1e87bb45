"""Times scoring beside each peer, on the public data.

    METAEVAL_DATA=... python benchmarks/scoring.py [coco] [sacrebleu] [meteor] [rouge] [corpus]

Both sides start from raw text with nothing kept from an earlier call, and must agree to 1e-9.
Kernels are loaded, and WordNet is read, before the clock starts. A time is the best of seven
calls, or of one or two for the peers that take seconds. Needs the `test` and `bench` extras,
and Debian's wordnet-base for NLTK.
"""

import sys
import warnings
from itertools import chain
from pathlib import Path

import bleuscore
import numpy as np
import rouge_score.rouge_scorer
import rouge_score_rs.rouge_scorer
from harness import check_agreement, data_folder, print_header, print_ratio, timed
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu.metrics import BLEU, CHRF

import metaeval
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset
from metaeval.text.tokenizers import Tokenizer, tokenize

FLICKR, TED, SUMMEVAL = "flickr8k-expert", "wmt21-ted-ende", "summeval"
ROUGE_TYPES = ["rouge1", "rouge2", "rougeL"]
FAST_REPEATS = 7


def load(name):
    data = metaeval.load(name)
    references = [list(texts) for texts in data.candidates["references"]]
    return data, data.candidates["candidate"].tolist(), references


def time_ours(data, specs):
    def work():
        return metaeval.score(data, specs)[specs].to_numpy().T

    work()
    return timed(work, FAST_REPEATS)


def compare(work, peer, ours, theirs, target):
    check_agreement(f"{work}, {peer}", ours.value, theirs.value)
    print_ratio(work, peer, ours, theirs, target)


def against_coco():
    data, candidates, references = load(FLICKR)
    specs = [f"bleu(variant=coco,order={order})" for order in range(1, 5)]
    ours = time_ours(data, [*specs, "rougeL(variant=coco)", "cider(variant=coco)"])

    # The peer is handed tokens, and so is not charged for its Java tokenizer.
    def tokenized(texts):
        return [" ".join(tokenize(text, Tokenizer("ptb", quirks=True))) for text in texts]

    truths = dict(enumerate(map(tokenized, references)))
    results = {row: tokenized([text]) for row, text in enumerate(candidates)}

    def peer():
        _, bleus = Bleu(4).compute_score(truths, results, verbose=0)
        return [
            *bleus,
            *(scorer.compute_score(truths, results)[1] for scorer in (Rouge(), Cider())),
        ]

    work = "BLEU-1 to 4, ROUGE-L and CIDEr, Flickr8k-Expert"
    compare(work, "pycocoevalcap, without its tokenizer", ours, timed(peer, 2), 30)


def against_sacrebleu():
    data, candidates, references = load(TED)
    ours = time_ours(data, ["bleu(variant=sacrebleu)", "chrf(variant=sacrebleu)"])

    def peer():
        rows = list(zip(candidates, references, strict=True))
        scorers = BLEU(effective_order=True), CHRF()
        return [[scorer.sentence_score(*row).score / 100 for row in rows] for scorer in scorers]

    compare("sentence BLEU and chrF, TED en-de", "sacrebleu", ours, timed(peer, 2), 15)


def against_nltk():
    sys.path.append(str(Path(__file__).parents[1]))
    from tests.nltk_wordnet import nltk_meteor, wordnet_reader

    data, candidates, references = load(FLICKR)
    ours = time_ours(data, ["meteor(variant=nltk)"])
    wordnet_reader()
    theirs = timed(lambda: [nltk_meteor(candidates, references)], 1)
    compare("METEOR, Flickr8k-Expert", "NLTK", ours, theirs, 20)


def against_rouge_score():
    data, candidates, references = load(SUMMEVAL)
    ours = time_ours(data, [f"{name}(variant=rouge_score)" for name in ROUGE_TYPES])

    def row_by_row(module):
        scorer = module.RougeScorer(ROUGE_TYPES, use_stemmer=True)
        scores = list(map(scorer.score_multi, references, candidates))
        return [[score[name].fmeasure for score in scores] for name in ROUGE_TYPES]

    def on_all_cores():
        scorer = rouge_score_rs.rouge_scorer.RougeScorer(ROUGE_TYPES, use_stemmer=True)
        sizes = list(map(len, references))
        repeated = [text for text, size in zip(candidates, sizes, strict=True) for _ in range(size)]
        scores = scorer.score_batch(chain.from_iterable(references), repeated)
        values = [[score[name].fmeasure for score in scores] for name in ROUGE_TYPES]
        return np.maximum.reduceat(values, np.cumsum([0, *sizes[:-1]]), axis=1)

    work = "stemmed ROUGE-1, 2 and L, SummEval"
    compare(work, "rouge-score", ours, timed(lambda: row_by_row(rouge_score.rouge_scorer), 1), 50)
    ways = on_all_cores, lambda: row_by_row(rouge_score_rs.rouge_scorer)
    fastest = min((timed(way, FAST_REPEATS) for way in ways), key=lambda timing: timing.seconds)
    compare(work, "rouge-score-rs, the faster of its two ways", ours, fastest, 1)


def against_bleuscore():
    data, candidates, references = load(FLICKR)

    def ours():
        (scores,) = score_dataset(data, ScoringOptions(metrics="bleu"))
        return scores.metric.corpus_score(scores.counts.sum(axis=0, keepdims=True))[0]

    def peer():
        return bleuscore.compute(references, candidates, ref_len_method="closest")["bleu"]

    ours()
    timings = timed(ours, FAST_REPEATS), timed(peer, FAST_REPEATS)
    compare("corpus BLEU, Flickr8k-Expert", "bleuscore", *timings, 1)


def print_repeats():
    print("\nmetaeval tokenizes a text once, however often the data repeats it.\n")
    print("| data | rows | texts | distinct texts | uses of each |\n|---|---|---|---|---|")
    for name in (FLICKR, TED, SUMMEVAL):
        _, candidates, references = load(name)
        texts = [*candidates, *chain.from_iterable(references)]
        distinct = len(set(texts))
        print(
            f"| {name} | {len(candidates):,} | {len(texts):,} | {distinct:,} "
            f"| {len(texts) / distinct:.1f} |"
        )


COMPARISONS = {
    "coco": against_coco,
    "sacrebleu": against_sacrebleu,
    "meteor": against_nltk,
    "rouge": against_rouge_score,
    "corpus": against_bleuscore,
}


def main():
    chosen = sys.argv[1:] or COMPARISONS
    if not set(chosen) <= set(COMPARISONS):
        sys.exit(f"Choose from: {', '.join(COMPARISONS)}.")
    data_folder()
    warnings.simplefilter("ignore", metaeval.MetaevalWarning)
    print_header()
    for name in chosen:
        COMPARISONS[name]()
    print_repeats()


if __name__ == "__main__":
    main()
