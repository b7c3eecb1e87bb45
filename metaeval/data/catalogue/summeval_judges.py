"""SummEval with the experts' ids, and the grades that six LLM judges gave the same summaries."""

from dataclasses import replace

from metaeval.data.catalogue.entry import MODELS_OUTPUT, Paths, pinned, rating_frame, read_json
from metaeval.data.catalogue.summeval import SUMMEVAL
from metaeval.data.dataset import Dataset
from metaeval.findings import notice

JUDGES = ("gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03")
ALT_TEST_SOURCE = "nitaytech/AltTest", "18428b1f4f34ac61c4978bc180263b90111e7337"
_EXPERTS, _GRADES = "human_annotations.json", "llm_annotations.json"


def _read(paths: Paths) -> Dataset:
    dataset = SUMMEVAL.read(paths)
    ids = (dataset.candidates["item"] + "__" + dataset.candidates["system"]).tolist()
    experts, grades = read_json(paths[_EXPERTS]), read_json(paths[_GRADES])
    ratings = rating_frame(
        (position, dimension, expert, given[f"{id_}__{dimension}"])
        for dimension in dataset.dimensions
        for position, id_ in enumerate(ids)
        for expert, given in experts.items()
    )
    columns = {
        f"{judge}_{dimension}": [grades[judge][f"{id_}__{dimension}"] for id_ in ids]
        for judge in JUDGES
        for dimension in dataset.dimensions
    }
    notes = (*dataset.notes, notice("catalogue_remark", MODELS_OUTPUT))
    return replace(dataset, ratings=ratings, extra=dataset.extra.assign(**columns), notes=notes)


SUMMEVAL_JUDGES = replace(
    SUMMEVAL,
    name="summeval-judges",
    summary="SummEval's 1,600 summaries, with six LLM judges' grades beside the three experts'",
    citation=(
        f'{SUMMEVAL.citation} Calderon, Reichart and Dror, "The Alternative Annotator Test for '
        'LLM-as-a-Judge", ACL 2025.'
    ),
    credit=(
        f"{SUMMEVAL.credit} The judges' grades are models' output, collected by Calderon and "
        "colleagues."
    ),
    licence=f"{SUMMEVAL.licence} None is stated for the judges' grades.",
    protocol=f"{SUMMEVAL.protocol} Each judge is measured on the quality that it was asked about.",
    traps=(
        "Calderon and colleagues test the four qualities as one set of 6,400 independent rows. "
        "Here each has its own test, in which an article is one unit.",
        "Most summaries get a 5 for consistency and fluency, so a constant is hard to beat there.",
        "A judge gives whole points, and so ties many summaries that ROUGE would order.",
        *SUMMEVAL.traps[2:],
    ),
    defaults={**SUMMEVAL.defaults, "judges": JUDGES},
    files=SUMMEVAL.files
    + tuple(
        replace(file, folder="alttest/summeval")
        for file in pinned(
            *ALT_TEST_SOURCE,
            "data/summeval",
            {
                _EXPERTS: "2e641f502678ea8c7344ed137bca58a12525bfcf69bc068e580b236ce2b17519",
                _GRADES: "a6200543db890e4691eca3620ad6f1627fc7a22fee5a0139bc9805e388fb1d90",
            },
        )
    ),
    read=_read,
)
