"""Porter's stemmer (1980), with the extensions that NLTK applies by default.

rouge-score and NLTK's METEOR use that one, and Snowball's "porter" differs from it on about one
word in a hundred. A word's shape has a `c` for each consonant and a `v` for each vowel; its
measure is the number of `vc` in that shape.
"""

import re

_IRREGULAR = {
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
    "innings": "inning",
    "outings": "outing",
    "cannings": "canning",
}
_INVARIANT = {"sky", "news", "inning", "outing", "canning", "howe", "proceed", "exceed", "succeed"}

_DOUBLE_SUFFIXES = {
    "ational": "ate",
    "tional": "tion",
    "enci": "ence",
    "anci": "ance",
    "izer": "ize",
    "bli": "ble",
    "entli": "ent",
    "eli": "e",
    "ousli": "ous",
    "fulli": "ful",
    "ization": "ize",
    "ation": "ate",
    "ator": "ate",
    "alism": "al",
    "iveness": "ive",
    "fulness": "ful",
    "ousness": "ous",
    "aliti": "al",
    "iviti": "ive",
    "biliti": "ble",
}
_DERIVATIONS = {
    "icate": "ic",
    "ative": "",
    "alize": "al",
    "iciti": "ic",
    "ical": "ic",
    "ful": "",
    "ness": "",
}
_RESIDUES = dict.fromkeys(
    re.split(" ", "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize"), ""
)


class _Letters(dict[int, str]):
    def __missing__(self, letter: int) -> str:
        return "c"


_LETTERS = _Letters({code: "v" if chr(code) in "aeiou" else "c" for code in range(128)})
_LETTERS[ord("y")] = "y"


class _Step:
    """Replaces the longest of its suffixes, if what stands before it has enough measure."""

    def __init__(self, replacements: dict[str, str], least_measure: int) -> None:
        self.replacements = replacements
        self.suffixes = tuple(sorted(replacements, key=len, reverse=True))
        self.least_measure = least_measure

    def apply(self, word: str) -> str:
        if not word.endswith(self.suffixes):
            return word
        suffix = next(filter(word.endswith, self.suffixes))
        root = word[: -len(suffix)]
        return root + self.replacements[suffix] if _measure(root) >= self.least_measure else word


_STEP_2, _STEP_3, _STEP_4 = _Step(_DOUBLE_SUFFIXES, 1), _Step(_DERIVATIONS, 1), _Step(_RESIDUES, 2)


def stem(word: str) -> str:
    """The stem of a lower-case word."""
    if len(word) <= 2 or word in _INVARIANT:
        return word
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word[-1] == "s":
        word = _without_plural(word)
    if word.endswith(("ed", "ing")):
        word = _without_tense(word)
    if word[-1] == "y" and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _STEP_3.apply(_STEP_2.apply(word))
    if word.endswith(("sion", "tion")) and _measure(word[:-3]) > 1:
        word = word[:-3]
    else:
        word = _STEP_4.apply(word)
    if word[-1] == "e" and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _shape(word: str) -> str:
    shape = word.translate(_LETTERS)
    if "y" not in shape:
        return shape
    kinds = ["v"]
    for kind in shape:  # A y is a vowel after a consonant, and otherwise a consonant.
        kinds.append(kind if kind != "y" else "v" if kinds[-1] == "c" else "c")
    return "".join(kinds[1:])


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(root: str) -> bool:
    """Whether the root is one short syllable, as "hop" in "hope" is."""
    shape = _shape(root)
    closed = shape.endswith("cvc") and root[-1] not in "wxy"
    return shape == "vc" or (closed and shape.count("vc") == 1)


def _without_plural(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) != 4):
        return word[:-2]
    return word if word.endswith("ss") else word[:-1]


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    root = word[:-2] if word.endswith("ed") else word[:-3]
    shape = _shape(root)
    if "v" not in shape:
        return word
    if root[-2:] == root[-1] * 2 and shape[-1] == "c":
        return root if root[-1] in "lsz" else root[:-1]
    return root + "e" if root.endswith(("at", "bl", "iz")) or _is_short(root) else root
