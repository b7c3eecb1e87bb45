"""BERTScore on Flickr8k-Expert, beside the bert-score package with the same model and layer.

    METAEVAL_DATA=... python benchmarks/bertscore.py [--model NAME] [--layer N] [--rows N]

Each side starts from raw text and loads the model itself. The score cache is off.
"""

import argparse
from dataclasses import replace

import bert_score
from harness import check_agreement, data_folder, print_header, print_ratio, timed
from transformers import AutoModel

import metaeval

TARGET = 1.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--layer", type=int, default=5)
    parser.add_argument("--rows", type=int, help="score only the first rows")
    given = parser.parse_args()

    data_folder()
    data = metaeval.load("flickr8k-expert")
    data = replace(data, candidates=data.candidates[: given.rows])
    candidates = data.candidates["candidate"].tolist()
    references = [list(texts) for texts in data.candidates["references"]]
    spec = f"bertscore(model={given.model},layer={given.layer})"

    # Neither side pays for a download, or for the imports that transformers puts off.
    AutoModel.from_pretrained(given.model)
    ours = timed(lambda: metaeval.score(data, [spec], cache=False)[spec], repeats=1)
    theirs = timed(
        lambda: bert_score.score(
            candidates, references, model_type=given.model, num_layers=given.layer
        )[2].numpy(),
        repeats=1,
    )
    work = f"BERTScore on Flickr8k-Expert ({given.model})"
    check_agreement(work, ours.value, theirs.value, tolerance=1e-4)
    print_header()
    print_ratio(work, "bert-score", ours, theirs, TARGET)


if __name__ == "__main__":
    main()
