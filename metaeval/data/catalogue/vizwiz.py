"""VizWiz: blind photographers' questions, with two systems' answers that nobody rated."""

from metaeval.data.catalogue.entry import Entry, Paths, RemoteFile, pinned
from metaeval.data.dataset import Dataset
from metaeval.data.load import load_inputs
from metaeval.data.options import ReadOptions

_ANSWERS = (
    "atharva-naik/MMML-TermProject-VizWiz-VQA-Challenge/06e490136499c8b8e2287199cc5232d90018796a"
)
_SYSTEMS = {
    "skill_aware_clip2": "2e39c1dcf6d49314e9d51ad028a73101fcc82788d8be4db4a885ff64ef4617f6",
    "zero_shot_git_large": "f3a77f4d067672708c7e38c8e93ac6014e6a4f8fc0b8af43e506eb4bd09c28ee",
}


def _read(paths: Paths) -> Dataset:
    read = load_inputs(list(paths.values()), ReadOptions())
    # The photographs are not among the files.
    candidates = read.candidates.drop(columns="image", errors="ignore")
    return Dataset("", candidates, extra=read.extra[["answer_type"]])


VIZWIZ = Entry(
    name="vizwiz-val",
    task="vqa",
    summary="4,319 questions with ten answers each, and two systems. No ratings: scoring only",
    citation='Gurari et al., "VizWiz Grand Challenge", CVPR 2018.',
    credit=(
        "Blind photographers asked the questions, and crowd workers answered them, for Gurari and "
        "colleagues. The systems' answers come from a university course project."
    ),
    licence="The questions are OpenFlamingo's copy (MIT). The systems' answers: none stated.",
    protocol=(
        "The official VQA accuracy: min(matches / 3, 1), averaged over the ten ways of leaving one "
        "annotator out. One, two, three and four matches earn 0.3, 0.6, 0.9 and 1."
    ),
    traps=(
        "These answers have no answer_id. VQA v2's script then leaves out every equal answer at "
        "once, and scores far too low. Here, as in VizWiz's own script, each counts as its own.",
        "Three matching annotators are not full marks, and one or two earn partial credit.",
        'Nearly a third of the reference answers are "unanswerable".',
    ),
    defaults={"metrics": ("vqa(variant=official)", "vqa"), "by": ("answer_type",)},
    folder="vizwiz-val",
    files=(
        *pinned(
            "mlfoundations/open_flamingo",
            "655f693fbfa04cd6e9a987d960654624d48917cf",
            "open_flamingo/eval/data/vizwiz",
            {
                "val_annotations_vqa_format.json": (
                    "3773808b97a4ba3aff25a855b5b2689bfd1ce9a00dbf117fe3f7462cb3b09fcf"
                ),
                "val_questions_vqa_format.json": (
                    "a5d7e58f0c49059d13483cc9e9a40f1ca93a6499dd990b9030ebba4fa6a8b857"
                ),
            },
        ),
        *(
            RemoteFile(
                f"{system}.formatted_pred.json",
                f"{_ANSWERS}/experiments/{system}/formatted_pred.json",
                sha256,
            )
            for system, sha256 in _SYSTEMS.items()
        ),
    ),
    read=_read,
)
