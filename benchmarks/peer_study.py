"""The Flickr8k-Expert study as one would write it with pycocoevalcap and SciPy. Needs Java.

Five metrics, Spearman and tau-c, and 1,000 bootstrap draws over images. Draws no figure.

python benchmarks/peer_study.py FLICKR8K_FOLDER OUT.json
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from scipy import stats

DRAWS = 1000


def main(folder: Path, out: Path) -> None:
    lines = (folder / "Flickr8k.token.txt").read_text().splitlines()
    captions = dict(line.split("\t") for line in lines)
    by_image = defaultdict(list)
    for key, caption in captions.items():
        by_image[key.partition("#")[0]].append(caption)
    rated = [
        line.split("\t") for line in (folder / "ExpertAnnotations.txt").read_text().splitlines()
    ]
    rated = [line for line in rated if captions[line[1]] not in by_image[line[0]]]

    def tokenized(texts: list[list[str]]) -> dict[int, list[str]]:
        wrapped = {row: [{"caption": text} for text in own] for row, own in enumerate(texts)}
        return dict(PTBTokenizer().tokenize(wrapped))

    references = tokenized([by_image[line[0]] for line in rated])
    candidates = tokenized([[captions[line[1]]] for line in rated])
    bleu = Bleu(4).compute_score(references, candidates, verbose=0)[1]
    scores = {
        "bleu(variant=coco,order=1)": bleu[0],
        "bleu(variant=coco)": bleu[3],
        "rougeL(variant=coco)": Rouge().compute_score(references, candidates)[1],
        "cider(variant=coco)": Cider().compute_score(references, candidates)[1],
        "meteor": Meteor().compute_score(references, candidates)[1],
    }

    ratings = np.array([line[2:] for line in rated], dtype=float).ravel()
    images = np.unique(np.repeat([line[0] for line in rated], 3), return_inverse=True)[1]
    rows_of = [np.flatnonzero(images == image) for image in range(images.max() + 1)]
    per_rating = np.repeat(list(scores.values()), 3, axis=1)

    def correlations(rows: np.ndarray) -> list[list[float]]:
        return [
            [
                stats.spearmanr(values[rows], ratings[rows]).statistic,
                stats.kendalltau(values[rows], ratings[rows], variant="c").statistic,
            ]
            for values in per_rating
        ]

    drawn = np.random.default_rng(0).integers(len(rows_of), size=(DRAWS, len(rows_of)))
    draws = [correlations(np.concatenate([rows_of[image] for image in draw])) for draw in drawn]
    estimates = correlations(np.arange(len(ratings)))
    found = np.stack([estimates, *np.quantile(draws, [0.025, 0.975], axis=0)], axis=-1).tolist()
    named = [dict(zip(["spearman", "kendall_c"], own, strict=True)) for own in found]
    out.write_text(json.dumps(dict(zip(scores, named, strict=True))))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
