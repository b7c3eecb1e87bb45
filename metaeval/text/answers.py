"""Normalises short answers and reads their numbers, so that a difference in form is none."""

import re
import string
from decimal import Decimal
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from metaeval.text.punctuation import parted_at_marks, with_dashes_in_dates, without_prose_marks
from metaeval.text.tokenizers import Tokenizer, tokenize

# Which marks go: those of prose, the punctuation of every script, or that of ASCII. The last two
# include ASCII's symbols, such as + and <.
Punctuation = Literal["prose", "all", "ascii"]

_WORDS = Tokenizer("whitespace", lowercase=True)
_ARTICLES = ("a", "an", "the")
_ARTICLE = re.compile(rf"\b(?:{'|'.join(_ARTICLES)})\b")

_ASCII_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten"
_NUMBERS = {"none": "0"} | {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())}

_VQA_MARKS = '!"()+,-/;<=>?@[\\]_`{}'
_VQA_MARK = re.compile(f"[{re.escape(_VQA_MARKS)}]")
# A minus sign is no hyphen: it opens a word, and a digit follows it.
_VQA_MARK_BUT_MINUS = re.compile(rf"(?!(?<!\S)-\.?\d){_VQA_MARK.pattern}")
_NON_ASCII_PUNCTUATION = regex.compile(r"(?![\x00-\x7f])\p{P}")
_DIGIT_COMMA = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_STOP = re.compile(r"\.(?!\d)")
_OFFICIAL_STOPS = 32  # The script passes re.UNICODE where `sub` takes a count.

# The contractions that the VQA script restores, by their ending.
_CONTRACTED = {
    "n't": "ai are ca could did does do had has have is might must need ought sha should was were "
    "wo would",
    "'ve": "could might must not should they we what where who would you couldn't hadn't mightn't "
    "shouldn't wouldn't",
    "'d": "he how it someone something there they where who you",
    "'d've": "he it she somebody someone something there they we who y'all you",
    "'ll": "how it somebody someone something they what who why y'all you",
    "'re": "there they what why you",
    "'s": "he how somebody someone that there what when where who why",
    "": "ma'am o'clock 'ow's'at 'twas y'all",
}


def _misspellings(contractions: list[str]) -> dict[str, str]:
    """Map each contraction with one apostrophe left out to the contraction."""
    return {
        word[:place] + word[place + 1 :]: word
        for word in contractions
        for place, character in enumerate(word)
        if character == "'"
    }


_RESTORED = _misspellings([w + end for end, words in _CONTRACTED.items() for w in words.split()])
_OFFICIAL_SPELLINGS = _NUMBERS | _RESTORED | {"somebody'd": "somebodyd"}
# The script lists these with a capital, after it has put the answer in lower case.
_SPELLINGS = _NUMBERS | _RESTORED | _misspellings(["i'm", "i've", "i'd've", "somebody'd"])


def answer_words(text: str, punctuation: Punctuation, tokenizer: Tokenizer = _WORDS) -> list[str]:
    """Lower-case words without articles and without that punctuation."""
    text = _without_punctuation(text, punctuation, tokenizer)
    if punctuation == "prose":
        return _without_articles(_split(text, tokenizer))
    return _split(_ARTICLE.sub(" ", text), tokenizer)


def plain_answer(text: str, punctuation: Punctuation, tokenizer: Tokenizer = _WORDS) -> str:
    """`answer_words` as one text. An answer such as "the" or "?" is not reduced to nothing."""
    return " ".join(
        answer_words(text, punctuation, tokenizer)
        or _split(_without_punctuation(text, punctuation, tokenizer), tokenizer)
        or _split(text, tokenizer)
    )


def parted_words(text: str) -> list[str]:
    """Lower-case words that end at any mark of prose, so that "Paris's" holds "paris"."""
    return _split(parted_at_marks(text)) or _split(text)


def without_opening_article(words: list[str]) -> list[str]:
    return words[1:] if words[1:] and _is_article(*words[:2]) else words


def squad_answer(text: str) -> str:
    """SQuAD's script, to the letter: it knows only ASCII's punctuation."""
    return " ".join(_ARTICLE.sub(" ", _ASCII_PUNCTUATION.sub("", text.lower())).split())


def vqa_answer(text: str) -> str:
    """The VQA script's rules without its accidents, and for the punctuation of any script."""
    plain = text
    if not plain.isascii():
        plain = _NON_ASCII_PUNCTUATION.sub(" ", plain.replace("’", "'").replace("−", "-"))
    plain = _STOP.sub("", _VQA_MARK_BUT_MINUS.sub(" ", _THOUSANDS_COMMA.sub("", plain)))
    words = _split(plain)
    return " ".join(_respell(words, _SPELLINGS) or words or _split(text))


def official_trim(text: str) -> str:
    """All that the VQA script of 2021 does to answers where the references are unanimous."""
    return text.replace("\n", " ").replace("\t", " ").strip()


def official_vqa_answer(text: str) -> str:
    """The VQA script of 2021, to the letter."""
    text = official_trim(text)
    has_digit_comma = _DIGIT_COMMA.search(text)
    # A mark vanishes everywhere if it touches a space anywhere. Otherwise it becomes a space.
    marks = {
        ord(mark): "" if has_digit_comma or f"{mark} " in text or f" {mark}" in text else " "
        for mark in set(_VQA_MARK.findall(text))
    }
    words = _STOP.sub("", text.translate(marks), count=_OFFICIAL_STOPS).lower().split()
    return " ".join(_respell(words, _OFFICIAL_SPELLINGS))


def _respell(words: list[str], spellings: dict[str, str]) -> list[str]:
    return [spellings.get(word, word) for word in words if word not in _ARTICLES]


def _is_article(word: str, following: str) -> bool:
    """In "vitamin A" and "A, C" the A is a letter: it is last, or before another letter or sign."""
    if word == "a":
        return len(following) > 1 or following.isdigit()
    return word in _ARTICLES


def _without_articles(words: list[str]) -> list[str]:
    return [
        word
        for word, following in pairwise([*words, ""])
        if word not in _ARTICLES or not _is_article(word, following)
    ]


def _without_punctuation(text: str, punctuation: Punctuation, tokenizer: Tokenizer) -> str:
    if punctuation == "prose":
        return without_prose_marks(text)
    text = _ASCII_PUNCTUATION.sub("", text.lower())
    if text.isascii():
        return text
    # Composed first, or the "a" of a decomposed "à" would be taken for an article.
    text = " ".join(_split(text, tokenizer))
    return text if punctuation == "ascii" else _NON_ASCII_PUNCTUATION.sub("", text)


def _split(text: str, tokenizer: Tokenizer = _WORDS) -> list[str]:
    return text.lower().split() if text.isascii() else tokenize(text, tokenizer)


_ASCII_FORMS = str.maketrans("−–－＋％٪．٫，٬\xa0\u2009\u202f’", "---+%%..,,   '")
# Quotes, brackets, Markdown's emphasis and the stop of a sentence. Brackets are no minus sign.
_WRAPPING = r"""\s\p{Ps}\p{Pe}\p{Pi}\p{Pf}"'`*_"""
_ANSWER = regex.compile(
    rf"""[{_WRAPPING}]*+
    (?P<sign>[-+])? (?:\p{{Sc}}\ ?)? (?(sign)|(?P<sign>[-+])?)
    (?:
        (?P<whole>(?!0)\d{{1,3}}(?:(?:,\d\d)*,\d{{3}}|(?:,\d{{3}})+)|\d*) (?:\.(?P<part>\d+))?
      | (?P<whole>(?!0)\d{{1,3}}(?:[ ']\d{{3}})+|\d+) (?:[.,](?P<part>\d+))?
      | (?P<whole>(?!0)\d{{1,3}}(?:\.\d{{3}})+) (?:,(?P<part>\d+))?
    )
    (?<=\d) (?P<exponent>[eE][-+]?\d{{1,3}})?
    \ ?(?:(?P<percent>%|(?i:per\ ?cent))|\p{{Sc}})?
    [{_WRAPPING},;\p{{Sentence_Terminal}}]*+""",
    regex.VERBOSE,
)
_MINUS, _POINT, _JOINTS = "[-–−－]", "[.,．٫]", r"+*/:^=~−＋／：～\p{Pd}"
_CURRENCY = r"(?:(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})\ ?)"
# A dash after a word is a hyphen, unless the script has no spaces.
_OPENING = rf"(?:(?<![\w.]|{_MINUS})|(?<=[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Thai}}]))"
# The mark between two numbers, or a number with its bound and sign, which may precede a currency.
# The opening look-ahead is only for speed.
_NUMBER = regex.compile(
    rf"""(?=[\p{{N}}<>.{_JOINTS}]) (?:
      (?P<joint>(?<=\d%?)(?!:\ )[{_JOINTS}]{{1,2}} | (?<=\d%?\ )[{_JOINTS}](?=\ ))
        (?=\ ?{_MINUS}?\p{{Sc}}?\.?\d)
    | (?:(?P<sign>[<>]=?\ ?{_MINUS}?|{_OPENING}{_MINUS}) (?P<currency>{_CURRENCY})?
        (?P<sign>{_MINUS})?)?
      (?P<digits>(?:(?<![\w.,])\.)? \p{{N}}+ (?:{_POINT}\d+)* (?:[eE]{_MINUS}\d+)?)
      (?P<plus>\+(?![\w\p{{Sc}}]))?
    )""",
    regex.VERBOSE,
)
# A thousands comma, and the zeros that end a fraction.
_NEEDLESS = regex.compile(r",(?=\d{3}(?!\d))|(?<=\d)\.0+$|(?<=\.\d+)0+$")
_SAME_MARKS = str.maketrans(",．٫＋／：~～−‐‑‒–—－〜", "...+/:----------", " ")
# Letters without case, which outlast the loss of punctuation: Canadian syllabics for the marks.
_EDGE, _AS_LETTERS = "ǂ", {ord(mark): 0x1400 + ord(mark) for mark in string.punctuation}


class Number(NamedTuple):
    value: Decimal
    is_percentage: bool
    may_be_year: bool


def read_number(text: str) -> Number | None:
    """The number that is the whole of an answer, such as "-1,200.5", "$3", "7%" or "(2,75).".

    A comma before three digits separates thousands, and a single stop is a decimal point.
    """
    found = _ANSWER.fullmatch(text.translate(_ASCII_FORMS))
    if not found:
        return None
    whole = "".join(filter(str.isdecimal, found["whole"]))
    value = Decimal(f"{found['sign'] or ''}{whole}.{found['part'] or ''}{found['exponent'] or ''}")
    is_plain = len(found["whole"]) == 4 and value == int(whole) and not found["percent"]
    return Number(value, bool(found["percent"]), is_plain and 1000 <= value < 2200)


def with_numbers_sealed(text: str) -> str:
    """The text with letters for each number's sign, bound, point and ends, and for the mark
    between two numbers, as in 1/2.

    Two such texts share a number only if it is the same, even once their punctuation is gone.
    """
    return _NUMBER.sub(_sealed, with_dashes_in_dates(text))


def _sealed(found: regex.Match[str]) -> str:
    marks = found["joint"]
    if not marks:
        digits = _NEEDLESS.sub("", found["digits"])
        marks = "".join([_EDGE, *found.captures("sign"), digits, _EDGE, found["plus"] or ""])
    return (found["currency"] or "") + marks.translate(_SAME_MARKS).translate(_AS_LETTERS)
