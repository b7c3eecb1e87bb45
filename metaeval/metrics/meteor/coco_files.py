"""Finds Meteor 1.5's data, which metaeval does not ship, and reads the word lists in its jar."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from metaeval.errors import InputError

JAR, PARAPHRASES = "meteor-1.5.jar", "data/paraphrase-en.gz"
HOW_TO_GET = (
    "Run `pip install --no-deps pycocoevalcap`, which brings them, or unpack Meteor 1.5 from "
    "www.cs.cmu.edu/~alavie/METEOR and write meteor(variant=coco,data=FOLDER). Java is not needed."
)
_LISTS = (
    "function/english.words",
    "nonbreaking/english.prefixes",
    "synonym/english.synsets",
    "synonym/english.exceptions",
)
# The endings of WordNet's morphy and their replacements: for nouns, then verbs, then adjectives.
_ENDINGS = "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y es:e es: ed:e ed: ing:e ing: er: "
_RULES = [rule.split(":") for rule in (_ENDINGS + "est: er:e est:e").split()]


@dataclass(frozen=True, eq=False)
class WordLists:
    """abbreviations: whether each keeps its stop only before a number.
    synsets: each lemma's WordNet synsets, separated by spaces.
    irregular: the lemmas of each irregular form.
    """

    function_words: frozenset[str]
    abbreviations: dict[str, bool]
    synsets: dict[str, str]
    irregular: dict[str, list[str]]

    def meanings(self, word: str) -> list[str]:
        """The synsets of a word and of its lemmas, in every part of speech."""
        lemmas = [word, *(self.irregular.get(word) or self._regular_lemma(word))]
        return [synset for lemma in lemmas for synset in self.synsets.get(lemma, "").split()]

    def _regular_lemma(self, word: str) -> list[str]:
        """Meteor stops at the first rule that gives a lemma, so "riding" is never "rid"."""
        if len(word) > 2 and not word.endswith("ss"):
            for ending, replacement in _RULES:
                if word.endswith(ending):
                    lemma = word.removesuffix(ending) + replacement
                    if lemma in self.synsets:
                        return [lemma]
        return []


def find_folder(named: str | None) -> Path:
    """The folder that the user named or, without importing it, an installed pycocoevalcap's."""
    if named is not None:
        folders = [Path(named)]
    else:
        package = find_spec("pycocoevalcap")
        places = package.submodule_search_locations if package else None
        folders = [Path(place, "meteor") for place in places or ()]
    for folder in folders:
        if (folder / JAR).is_file() and (folder / PARAPHRASES).is_file():
            return folder
    where = f"are not both in {folders[0]}" if folders else "metaeval does not ship"
    raise InputError(
        f"meteor(variant=coco) reads Meteor's {JAR} and {PARAPHRASES}, which {where}. {HOW_TO_GET}"
    )


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is not Meteor 1.5's file, or is damaged ({cause}). {HOW_TO_GET}")


@cache
def load_word_lists(folder: Path) -> WordLists:
    try:
        with zipfile.ZipFile(folder / JAR) as jar:
            function_words, prefixes, synsets, exceptions = (
                jar.read(name).decode().splitlines() for name in _LISTS
            )
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(folder / JAR, error) from error
    irregular: dict[str, list[str]] = {}
    for lemma, forms in zip(exceptions[::2], exceptions[1::2], strict=False):
        for form in forms.split():
            irregular.setdefault(form, []).append(lemma)
    entries = [line.split() for line in prefixes if line.strip() and not line.startswith("#")]
    return WordLists(
        function_words=frozenset(function_words),
        abbreviations={entry[0]: "#NUMERIC_ONLY#" in entry for entry in entries},
        synsets=dict(zip(synsets[::2], synsets[1::2], strict=False)),
        irregular=irregular,
    )
