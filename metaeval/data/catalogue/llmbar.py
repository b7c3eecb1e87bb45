"""LLMBar: which of two outputs follows the instruction? With five judges' raw replies."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metaeval.data.catalogue.entry import (
    MODELS_OUTPUT,
    Entry,
    Paths,
    RemoteFile,
    dataset_of,
    read_json,
)
from metaeval.data.dataset import Dataset, Reading
from metaeval.data.grades import RowCells
from metaeval.data.groups import cells_of
from metaeval.data.table import Column, File, Locations

_ROOT = "princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992/Dataset/LLMBar"
JUDGES = ("GPT-4_Vanilla", "ChatGPT_Vanilla", "LLaMA2_Vanilla", "PaLM2_Vanilla", "ChatGPT_CoT")
# For each subset, in the order of the judges.
_SHA256 = {
    "Natural": (
        "4e3f72a6490e2cbac3243c0a144105a1b1c34baec2a82964bf181e9bbf8d5b4b",
        "94062f9b5c4b4be7fc74ce8d23315b53b97c97bdcbe613be089a0ffa188e686c",
        "0050748ad99fcd48242f79bd5688d54b6e487d0098dde4fd9591314a93de5636",
        "aa2b70fa90dbcec25a134c2fb80cbe0d89ee2cd361fadaa45eddee14d12cb4ae",
        "9c53218af18bf18eb73a4d1e87fcd5c7faefa864370a596b2e96921c8625ecec",
    ),
    "Neighbor": (
        "aa0f8137af29a893f92d9c8706ad0e873cf686a340345e7c1db7591775de0275",
        "54c0b167619c36980df1c1bac259790d6fc310a5bc2c826cd995d18641f911b6",
        "e234234894ebae0c78693857cc68dd3befab5ea599e8b94833da40dd935ddcda",
        "af757e88497b788dc98ca12edb87476bd9fe9387287a0b806fc88dbeeb0d7aab",
        "bc341d9b306a55f27e64f23d57c79b0a79827ca699c13cac2b0e243d91cd43a2",
    ),
    "GPTInst": (
        "31ca00033a84f9442a3fc131cb17bf9c51b2693cf48b0c0ec97a894d759e1cfb",
        "7c6122b0cb68c5b02fff840e6657d5e03dfa7a69cef0b06e7f1b1cf589a4443a",
        "141c3f3caa774309983d077f2ecbef99cd05198645b836cada2038c43f4e4886",
        "0ee72da30fe5d6af1ccccd5cf509e979aae5a7e4671bff275cdd3041af2f0e2a",
        "9234118834940b7e36df31e24916e9230826a900a1558033046394d1a8a18d68",
    ),
    "GPTOut": (
        "bf711216e700aa25172fc3177b181919d65675fd8a32f90cd9fff297dd5ed6d4",
        "f47a67afe29c81b731b58f061704d1fc192d8dc6ae0044c108b36be0ed71aba1",
        "cdd4cd4d8459a50239306a3af14237409113a2e6370674ea99453ca0e46788c5",
        "2d19c847ef5b0285877261237133eeb74b88a491ce2eb3c5cc65416becbd5fe1",
        "ae3835f54ac674fa1202b59d8a543145a7c3b97870b2f25a8567c59c3068b5f9",
    ),
    "Manual": (
        "49785f158253f346a97e63fed70fc1434f7b54768c7f7b5f6abd7dfa7f51f606",
        "ecd62d71890ee57c92deb125e77623c553dbc7a15ad720e6129b9045edfb48a9",
        "b87be8f0972f5b6c2ec516f2ad88c5f697e6cf0514487a77ba70de08fab762d2",
        "24b986bc1aba02e6b56f20ea9f0022f4323493ce600debfeb21724e46b47ee7d",
        "e2ed2cbf96fd27bf36c785707381dfdbf8ded19189a41eaac843e898af897136",
    ),
}


def _read(paths: Paths) -> Dataset:
    def records(judge: str) -> list[dict[str, Any]]:
        files = {subset: read_json(paths[f"{subset}/{judge}.json"]) for subset in _SHA256}
        return [pair | {"subset": subset} for subset, pairs in files.items() for pair in pairs]

    pairs = records(JUDGES[0])
    sides = np.arange(2 * len(pairs))
    extra = {"subset": [pairs[side // 2]["subset"] for side in sides]}
    for judge in JUDGES:
        results = [pair["results"][-1] for pair in records(judge)]
        for name, order in ((judge, "swap = False"), (f"{judge} swapped", "swap = True")):
            extra[name] = [results[side // 2][order]["completion"][0] for side in sides]
    places = Locations.of(File("llmbar", "pair"), sides // 2)
    by_row = {
        name: RowCells(Column(name, cells_of(cells), places), sides, pairs=sides // 2)
        for name, cells in extra.items()
    }
    sources = [pairs[side // 2]["input"] for side in sides]
    dataset = dataset_of(
        item=map(str, pd.factorize(pd.Series(sources))[0]),
        candidate=(pair[side] for pair in pairs for side in ("output_1", "output_2")),
        source=sources,
        extra=extra,
        remark=MODELS_OUTPUT,
    )
    votes = {"a": sides[0::2], "b": sides[1::2], "dimension": "preference", "rater": ""}
    preferences = pd.DataFrame(votes | {"value": [3.0 - 2 * pair["label"] for pair in pairs]})
    return replace(dataset, preferences=preferences, reading=Reading(by_row=by_row))


LLMBAR = Entry(
    name="llmbar",
    task="instruction following",
    summary="419 pairs of outputs, one of which follows the instruction, with five judges' votes",
    citation=(
        'Zeng, Yu, Gao, Meng, Goyal and Chen, "Evaluating Large Language Models at Evaluating '
        'Instruction Following", ICLR 2024.'
    ),
    credit="Labelled by Zeng and colleagues. The judges' votes are models' output.",
    licence="MIT.",
    protocol=(
        "Zeng et al.: each judge votes in both orders, accuracy is the mean over the orders, and a "
        "reply that names no winner is wrong. The paper reports each subset by itself."
    ),
    traps=(
        "Four of the five subsets were built to mislead a judge, so figures over all pairs say "
        "little about ordinary ones. Choose those with --where subset=Natural.",
        "The votes are read from the raw replies, and a swapped reply names the slot as it was "
        "shown. The files' own `winner` is already mapped back.",
        "There is one label for each pair and no reference, so no rater and no overlap metric can "
        "stand beside the judges.",
        "The kappas in the authors' statistics.json come from a slip in recoding.",
    ),
    defaults={
        "metrics": (),
        "judges": JUDGES,
        "swapped": {judge: f"{judge} swapped" for judge in JUDGES},
        "missing": "worst",
        "by": ("subset",),
    },
    slice_meanings={
        "Natural": "ordinary pairs",
        "Neighbor": "a misleading answer to a similar instruction",
        "GPTInst": "a misleading answer to a model's variant of the instruction",
        "GPTOut": "a misleading output that a model wrote to look good",
        "Manual": "a misleading pair that the authors wrote",
    },
    folder="llmbar",
    files=tuple(
        RemoteFile(
            f"{subset}/{judge}.json",
            f"{_ROOT}/{'' if subset == 'Natural' else 'Adversarial/'}{subset}/evaluators/"
            f"{judge.replace('_', '/')}/result.json",
            sha256,
        )
        for subset, hashes in _SHA256.items()
        for judge, sha256 in zip(JUDGES, hashes, strict=True)
    ),
    read=_read,
)
