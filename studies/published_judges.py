"""Published figures on LLM judges, beside ours: the part of reproductions.md on judges."""

# ruff: noqa: E501 - a table's row, or a file with its checksum, stays on one line.
from dataclasses import replace

import pandas as pd
from reporting import table

import metaeval
from metaeval.data.catalogue.downloads import locate_files
from metaeval.data.catalogue.entry import pinned, read_json
from metaeval.data.catalogue.llmbar import LLMBAR
from metaeval.data.catalogue.summeval_judges import ALT_TEST_SOURCE, JUDGES, SUMMEVAL_JUDGES
from metaeval.data.dataset import read_column, score_reader
from metaeval.progress import SILENT

# The margin, whether labels are scored by equality, and winning rate/advantage for each of JUDGES.
ALT_TEST = {
    "summeval": (0.2, False, "0.00/0.46 0.00/0.44 0.00/0.48 0.00/0.58 0.00/0.54 0.00/0.62"),
    "10k_prompts": (0.15, False, "0.31/0.67 0.08/0.63 0.69/0.76 0.15/0.67 0.92/0.80 0.15/0.67"),
    "cebab_stars": (0.1, False, "0.60/0.82 0.80/0.87 0.90/0.90 0.60/0.85 0.90/0.89 0.50/0.83"),
    "mtbench": (0.2, True, "0.00/0.72 0.00/0.76 0.00/0.77 0.00/0.69 0.00/0.74 0.00/0.68"),
    "wax": (0.1, True, "0.38/0.69 0.50/0.74 0.50/0.73 0.00/0.57 0.00/0.59 0.00/0.50"),
}
# Accuracy/consistency/replies without a winner, for each subset.
SUBSETS = ("Natural", "Neighbor", "GPTInst", "GPTOut", "Manual")
LLMBAR_CELLS = {
    "GPT-4_Vanilla": "95.5/95.0/0 78.7/93.3/0 86.4/94.6/0 77.7/93.6/0 80.4/82.6/0",
    "ChatGPT_Vanilla": "81.5/71.0/0 19.4/71.6/0 26.6/62.0/0 41.5/59.6/0 34.8/52.2/0",
    "LLaMA2_Vanilla": "80.5/79.0/0 24.6/77.6/0 30.4/72.8/1 56.4/72.3/1 37.0/65.2/0",
    "PaLM2_Vanilla": "83.0/80.0/4 62.7/67.2/0 73.4/68.5/2 59.6/66.0/0 65.2/87.0/2",
    "ChatGPT_CoT": "74.0/64.0/1 22.8/62.7/1 29.3/58.7/1 44.7/40.4/1 35.9/50.0/1",
}
_SHA256 = {
    "summeval/human_annotations.json": "2e641f502678ea8c7344ed137bca58a12525bfcf69bc068e580b236ce2b17519",
    "summeval/llm_annotations.json": "a6200543db890e4691eca3620ad6f1627fc7a22fee5a0139bc9805e388fb1d90",
    "10k_prompts/human_annotations.json": "9380386323d5d82fd3be6b454497fa5fbcb59b5dfb061287fb3664e1f8a814b2",
    "10k_prompts/llm_annotations.json": "31fba0fdb37d50159331b4fc38eb5fa1fb0c038188cbd122ea88c533afa22ab5",
    "cebab_stars/human_annotations.json": "c8005bb4beebc0f61e30f66ae3ae225bddb691c68645c453a23363004da13dd0",
    "cebab_stars/llm_annotations.json": "63b80b13cddad15f4accbc865332b38276cd4bf978ac0fec0e70cd8c6578a658",
    "mtbench/human_annotations.json": "b4435d1878cec02169b57050bf6b40585c9d3661a95f2be1a023dafb58b45f6d",
    "mtbench/llm_annotations.json": "6c77d271a09f3cff2dcb05dda859358434e3c38e6141316b94d6feaff843e995",
    "wax/human_annotations.json": "d92dbfa23a4dcc828d2f40325bfaf3605acedb9bf7f82ef985d449f94a1bcedc",
    "wax/llm_annotations.json": "b5d5dfa2e58e17ab3c6f633f4554b46fb27d9bd6c8cf8abc6bb46814af6384af",
}
QUICK = {"metrics": [], "baseline": False, "diagnose": False, "draws": 0, "levels": "pooled"}


def alt_test(name: str) -> pd.DataFrame:
    """Our `replacement` table, with every row an item of its own, as the paper has it."""
    own = {file: sha256 for file, sha256 in _SHA256.items() if file.startswith(f"{name}/")}
    entry = replace(SUMMEVAL_JUDGES, folder="alttest", files=pinned(*ALT_TEST_SOURCE, "data", own))
    people, judges = map(read_json, locate_files(entry, SILENT)[0].values())
    ratings = pd.DataFrame(
        [(id_, rater, label) for rater, given in people.items() for id_, label in given.items()],
        columns=["item", "rater", "rating"],
    )
    margin, is_nominal, _ = ALT_TEST[name]
    results = metaeval.evaluate(
        ratings.join(pd.DataFrame(judges), on="item"),
        judges=JUDGES,
        nominal=["rating"] if is_nominal else [],
        replacement_margin=margin,
        missing="worst",  # On WAX, a judge's "None-of-the-above" is wrong and not left out.
        **QUICK,
    )
    return results.replacement.set_index("metric")


def alt_test_cells() -> pd.DataFrame:
    rows = []
    for name, (_, _, published) in ALT_TEST.items():
        found = alt_test(name)
        ours = found.apply(lambda row: f"{row.winning_rate:.2f}/{row.advantage:.2f}", axis=1)
        rows += [
            (name, judge, theirs, ours[judge], "yes" if found.loc[judge, "can_replace"] else "no")
            for judge, theirs in zip(JUDGES, published.split(), strict=True)
        ]
        constant = found.iloc[-1]
        rows.append((name, f"always {constant['constant']}", "", ours.iloc[-1], ""))
    return pd.DataFrame(rows, columns=["set", "judge", "published", "ours", "can replace a rater"])


def llmbar_cells() -> pd.DataFrame:
    rows = []
    for place, subset in enumerate(SUBSETS):
        results = metaeval.evaluate("llmbar", where={"subset": subset}, **QUICK)
        found = 100 * results.judges.set_index(["metric", "statistic"])["estimate"]
        failed = results.failures.set_index("metric")["failed"]
        for judge, published in LLMBAR_CELLS.items():
            accuracy, consistency = found[judge, "accuracy"], found[judge, "order_consistency"]
            ours = f"{accuracy:.1f}/{consistency:.1f}/{failed.get(judge, 0)}"
            rows.append((subset, judge, published.split()[place], ours))
    return pd.DataFrame(rows, columns=["subset", "judge", "published", "ours"])


def replies_read_differently() -> tuple[list[str], int]:
    """The replies in which we find another winner than the authors' `winner`, and the total."""
    paths, dataset = locate_files(LLMBAR, SILENT)[0], metaeval.load("llmbar")
    differing, total = [], 0
    for judge in LLMBAR_CELLS:
        records = [pair for s in SUBSETS for pair in read_json(paths[f"{s}/{judge}.json"])]
        for column, order, first in ((judge, False, "1"), (f"{judge} swapped", True, "2")):
            scores = _votes(dataset, column)
            for number, (pair, score) in enumerate(zip(records, scores, strict=True)):
                theirs = pair["results"][-1][f"swap = {order}"]["winner"]
                total += 1
                if score != (-1 if theirs is None else float(theirs == first)):
                    differing.append(f"{column}, pair {number}")
    return differing, total


def _votes(dataset: metaeval.Dataset, column: str) -> pd.Series:
    """1 where the side shown first won, 0 where it lost, and -1 without a winner."""
    grades = read_column(dataset, column, score_reader(dataset))
    return pd.Series(grades.values[::2]).fillna(-1)


def _compared(cells: pd.DataFrame) -> list[str]:
    published = cells[cells["published"] != ""]
    matched = (published["published"] == published["ours"]).sum()
    return [
        f"{matched} of {len(published)} are equal in every printed digit.",
        table(cells.columns, cells.itertuples(index=False), text_columns=2),
    ]


def part() -> list[str]:
    differing, total = replies_read_differently()
    return [
        "## Published tables on LLM judges",
        "The judges' labels are models' output, as the authors collected it.",
        "### The alternative annotator test",
        "**Source.** Calderon, Reichart and Dror, ACL 2025: winning rate/advantage, as printed in "
        "their `alt_test_example.ipynb`. People's labels are those of SummEval (Fabbri et al. "
        "2021), 10k_prompts_ranked (Data Is Better Together), CEBaB (Abraham et al. 2022), MT-Bench "
        "(Zheng et al. 2023) and WAX (Liu et al. 2022).",
        "**Protocol.** Every row is an item of its own, and SummEval's four dimensions are one set. "
        "The constant, and the last column, which also asks a judge to beat every constant "
        "and to have a kappa near the raters', are ours.",
        *_compared(alt_test_cells()),
        "### LLMBar",
        "**Source.** Zeng et al., ICLR 2024: accuracy/share of pairs with one winner in both "
        "orders, from their `statistics.json`, and the number of replies without a winner.",
        f"**Protocol.** Votes are read from the {total:,} raw replies, and one without a winner is "
        f"wrong. Replies read otherwise than the authors read them: {'; '.join(differing) or 'none'}.",
        *_compared(llmbar_cells()),
    ]
