"""Finds the grade or the vote in a judge's reply.

Reasoning holds other digits and names both outputs, so a result is read only from a statement:

    statement = label ":" result            as a sentence or a line: `Overall score: 4`
              | [lead-in] claim             as a sentence: `So the score is 4.`, `A is better.`
              | marker                      anywhere: `[[4]]`, `[RESULT] 4`, `<score>4</score>`
              | result                      opening the reply, or all of its last line
    label     = [qualifier] key | "overall" | the dimension's name [key]

A result ends its sentence, or is followed by its reason. The fields of JSON are labelled results.
A reply has a result if its statements agree, and nothing after the last of them could be another.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from metaeval.text.json_fields import json_objects

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_GRADE = re.compile(
    rf"(?P<value>{_NUMBER})(?: ?(?:/|\(?out of) ?(?P<top>{_NUMBER})\)?)?(?: stars?| points?)?"
    rf"|(?:tensor|array|np\.float\d+)\(\[?(?P<printed>{_NUMBER})\]?(?:,[^()]*(?:\(.*\))?)?\)",
    re.I,
)
_RANGE = r"\d ?(?:-|–|to) ?(\d+)"
_SCALE = re.compile(
    rf"\bscale:? (?:of |from )?{_RANGE}|{_RANGE} scale|\b(\d+)-point scale|\({_RANGE}\) ?:"
    r"|(?:(?<!\d )\bout of|\bmax\w*(?: \w+)?:|\bscale:):? (\d+)(?=[.:,)]| *$)",
    re.I | re.M,
)
# Where the prompt opens a model's thoughts, the reply only closes them.
_THOUGHTS = re.compile(
    r"\A(?:.*(?:</think(?:ing)?>|final<\|message\|>)|\s*<(?:think(?:ing)?|\|channel\|)>.*)",
    re.S | re.I,
)
_MARKUP = re.compile(
    r"```\w*|[`$\u200b-\u200f\ufeff]|__|(?<!\d)\*|\*(?!\d)|^#+ |</s>|<\|\w+\|>", re.M
)
_BOXED = re.compile(r"\\boxed\{([^{}\n]{1,60})\}")

_KEY = "(?:score|rating|grade|verdict|label|winner|choice|vote|judge?ment|pass(?:ed)?)"
_QUALIFIER = "(?:overall|final|total|revised|corrected|adjusted|updated)"
# These may as well label the answer to the task that was judged.
_ANSWER = "(?:final )?(?:answer|result)"
_WRAPPER = re.compile(rf"evaluation|assessment|results?|scores|ratings|{_KEY}")
_EXPLANATION = re.compile("reason|rationale|expla|analysis|thought|justif")

_START = r"(?:^[ \t]*(?:[-•] |\d[.)] )?|(?<=[.!?。])[\"”')]? +)"
_LEAD_IN = (
    r"(?:(?:therefore|thus|hence|so|overall|however|in (?:conclusion|summary)),? )?"
    r"(?:(?:based on|considering|given|on a)\b(?:(?!only|alone)[^.\n]){1,200}?, )?"
)
_OUTPUT = "(?:output|response|answer|assistant|model|system|summary|translation|caption|text)"
_SIDE = rf"(?:{_OUTPUT} (?:\([ab12]\)|[ab12]\b)|(?-i:\b[AB]\b))"
_BETTER = re.compile(rf"({_SIDE}) is better(?: overall| than {_SIDE}| for \w+ reasons)?", re.I)
_MARKER = re.compile(
    r"\[\[(?P<inside>[^\[\]\n]{1,60})\]\]|\[RESULT\]:?\s*"
    r"|<(?P<tag>\w{1,40})>\s*(?P<content>[^<>\n]{1,60})\s*</(?P=tag)>",
    re.I,
)
# What may follow a result: the end of the sentence, or a reason that sets no condition.
_END = re.compile(
    r"\Z|[.!]+(?=[\"”']?(?: |\Z))|。| (?:because|since|as it)\b"
    r"|(?:[,;|] | [-–—] (?!\d)| \((?=[^\W\d]{2}))"
    r"(?!(?:if|unless|provided|assuming|but|or|to|for|at|minus|plus|out of|partly|partially)\b)"
)
# A claim is easier to hedge, as in `I would give it a 5, were it true`.
_END_OF_CLAIM = re.compile(
    r"\Z|[.!]+(?: (?!However|But)|\Z)|,? (?:because|since|as it)\b|, (?:not|which)\b"
)
_OPENING = re.compile(
    # `1 - Accuracy:` and `A - too long` head lists, and `3 (three) facts` is a count.
    rf"(?!1 ?- ?\w+:|{_SIDE} [-–—]|[^.]* [-–—] [^.]* [-–—] )(?:"
    r"((?:\d\d?|100)(?:\.\d+)?(?:/\d+)?)(?!-(?-i:[a-z]))"
    r" ?(?:[-–—] ?|\((?=[^()]*\)(?:[.:]|\Z)))(?!or |to |out of)[^\W\d]{2}"
    r"|(\d+/\d+)[.,:] |(yes|no),(?! (?:I|and|wait)\b)"
    r"|([^\d.!,:?\n]{1,40}?)(?:[.!] (?!of )|\s[-–—]\s))",
    re.I,
)
# Earlier in its sentence, these make a statement someone else's, or a mere possibility.
_NOT_ASSERTED = re.compile(
    r"\b(?:format|example|rubric|says|said|states|reads|wrote|if|unless)\b"
    r"|\b(?:not|never|than|contains|includes)(?: \w+){0,3} \Z",
    re.I,
)
_SECOND_THOUGHT = re.compile(
    rf"{_START}(?:(?:but|however|no|hmm),? )?(?:actually|wait|correction|update|edit|scratch that"
    r"|(?:up)?on (?:\w+ )?(?:reflection|thought|review|inspection)|let me (?!know|explain)\w+"
    r"|I (?:disagree|was wrong|take that back|can(?:not|['’]t) (?:rate|grade|score|evaluate)))\b",
    re.I | re.M,
)
_CLAUSE_END = r"[.,](?!\d)|[;!?)\]。点分]| *$| \(| [-–—] "
_FUNCTION_WORD = "because|since|if|though|given|instead|overall|for|at|as|in|on|is|seems|would|now"
# A number or a side that counts or names nothing: the 3 of `make that a 3`, and not of `3 errors`.
_LOOSE = re.compile(
    # These are passed over: a list's numbers, comparisons, places in a text, and the scale.
    r"^[ \t]*\d+[.)] |\b(?:than|not) (?:an? |\w+ \(?)?\w\b|\b[01] ?(?:-|–|to) ?\d+"
    r"|\b(?:sentence|line|step|paragraph|item|claim) \d+|\b(?:confidence|max\w*)(?: \w+)?: ?[\d./]+"
    r"|(?P<number>(?<![\w.])(?:\d\d?|100)(?:\.\d+)?(?: ?(?:/|out of) ?\d+)?"
    rf"|\b(?:zero|two|three|four|five)\b)(?={_CLAUSE_END}| (?:{_FUNCTION_WORD}|stars|out of)\b)"
    rf"|(?P<side>{_SIDE})(?!, (?:on the other hand|however|while))"
    rf"(?={_CLAUSE_END}| (?:because|instead|overall|wins|is (?:\w+ ){{0,2}}(?:better|winner))\b)",
    re.I | re.M,
)
_DECLINED = re.compile(r"(?:n/a|null|none|unknown|not applicable)\b", re.I)
# An apostrophe is no quotation mark, so a pair of single ones is found by its opening.
_QUOTE = re.compile(r"""["“”]|(?<!\S)'(?=\w(?:[^']|'\w)*\Z)""")
_LONGEST_PHRASE = 200
_Read = Callable[[str], "Grade | None"]


@dataclass(frozen=True)
class Grade:
    """`out_of` is the 5 of `4/5`."""

    value: float
    out_of: float | None = None


class _Statement(NamedTuple):
    """`end` is that of its phrase, which stands where a result would."""

    end: int
    phrase: str
    label: str = ""


def number_in(phrase: str) -> Grade | None:
    """The grade that a phrase such as `4`, `4/5` or `tensor(0.4)` is."""
    if not (found := _GRADE.fullmatch(phrase)):
        return None
    value = float(found["value"] or found["printed"])
    top = float(found["top"]) if found["top"] else None
    return Grade(value, top) if math.isfinite(value) and (top is None or value <= top) else None


def read_reply(
    reply: str,
    meaning: _Read = number_in,
    pattern: str | None = None,
    names: Sequence[str] = (),
    others: Sequence[str] = (),
) -> Grade | None:
    """The one result that a reply states.

    meaning: what a phrase stands for, if it is a result.
    pattern: a regular expression whose group is the result. It replaces the grammar.
    names: further words that label a result, as a dimension's does in `Fluency: 4`.
    others: words that make it another's result, as in `Coherence score: 2`.
    """

    def read(phrase: str) -> Grade | None:
        return meaning(phrase.strip().strip("\"'").rstrip(".!"))

    if pattern is not None:
        phrases = [next(filter(None, match.groups()), "") for match in re.finditer(pattern, reply)]
        return _agreed([grade for grade in map(read, phrases) if grade])
    if whole := meaning(reply.strip()):
        return whole
    text = _BOXED.sub(r"\1", _THOUGHTS.sub("", reply)).replace("：", ":").replace("\r", "")
    grammar = _Grammar(lambda phrase: read(phrase.strip("[]\"' ")), _any_of(names), _any_of(others))
    return grammar.result(_MARKUP.sub("", text).strip())


def _agreed(grades: Sequence[Grade], tops: Sequence[float] = ()) -> Grade | None:
    stated = {*tops, *(grade.out_of for grade in grades)} - {None}
    if len({grade.value for grade in grades}) != 1 or len(stated) > 1:
        return None
    return Grade(grades[0].value, next(iter(stated), None))


def _words(name: str) -> str:
    """`finalScore` and `final_score` as `final score`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name).strip().casefold()


def _any_of(names: Sequence[str]) -> str:
    """A pattern for the labels that these names make. A name such as `rating` adds none."""
    own = [name for name in map(_words, names) if name and not re.fullmatch(_KEY, name)]
    spelt = "|".join(re.escape(name).replace(r"\ ", "[ _]") for name in own)
    return f"(?:{_QUALIFIER}[ _])?(?:{spelt})(?:[ _]{_KEY})?" if own else "(?!)"


@cache
def _field_pattern(label: str) -> re.Pattern[str]:
    """After a comma, only a capital starts a field. A label by itself heads the next line."""
    return re.compile(
        rf"(?:{_START}\"?|(?<=[,;|] )(?-i:(?=[A-Z])))(?P<label>{label})"
        rf"(?: \((?:{_RANGE}|out of \d+)\))?(?: ?[:=] *|$)(?P<below>\s*\n\s*)?",
        re.I | re.M,
    )


@cache
def _claim_pattern(own: str) -> re.Pattern[str]:
    """Up to where the result stands, which is at the start of `A is better`."""
    grade = f"(?:{own}|(?:{_QUALIFIER} )?{_KEY})"
    return re.compile(
        rf"(?:{_START}{_LEAD_IN}|, so )(?:(?:(?:my|the) )?{grade} is:? (?:an? (?=\d))?"
        r"|I(?:['’]d| would| will)? (?:rate|give|score|grade) "
        rf"(?:(?:the|this) (?:{_OUTPUT}|{own})|it|this) (?:as )?(?:an? )?(?:{grade} of )?"
        rf"|(?=(?P<side>{_SIDE}) is better))",
        re.I | re.M,
    )


@dataclass(frozen=True)
class _Grammar:
    """own, others: patterns for the labels of this dimension, and of the other ones."""

    read: _Read
    own: str
    others: str

    @property
    def label(self) -> str:
        return rf"{self.own}|(?:my )?(?:{_QUALIFIER}[ _])?{_KEY}|overall|final"

    def is_own(self, label: str) -> bool:
        return bool(re.fullmatch(self.own, label))

    def is_label(self, label: str) -> bool:
        is_known = re.fullmatch(self.label, label)
        return self.is_own(label) or bool(is_known and not re.fullmatch(self.others, label))

    def is_ours(self, text: str, place: int, label: str) -> bool:
        """Whether a statement is asserted, and not headed by another dimension."""
        heading = re.search(rf"\b{self.others}:?\s*\Z", text[max(0, place - 60) : place], re.I)
        return (self.is_own(label) or not heading) and _is_asserted(text, place)

    def result(self, text: str) -> Grade | None:
        text = self.without_json(text)
        found = [*self.fields(text), *self.claims(text), *self.markers(text), *self.by_place(text)]
        own = [each.phrase for each in found if self.is_own(each.label)]
        if own and any(map(self.read, [*own, *self.of_others(text)])):
            # Where dimensions are graded one by one, an overall grade sums up several.
            found = [s for s in found if self.is_own(s.label) or "overall" not in s.label]
        results = [(each, grade) for each in sorted(found) if (grade := self.read(each.phrase))]
        if not results:
            return None
        last, grade = results[-1]
        labels = {each.label for each, _ in results}
        for each in found:  # Such as `Score: N/A`, or a later `Final verdict: hard to say`.
            replaces = each.end > last.end and (each.label in labels or " " in each.label)
            if (replaces or _DECLINED.match(each.phrase)) and not self.read(each.phrase):
                return None
        if self.is_contested(text, last, grade):
            return None
        tops = [float(match[match.lastindex or 0]) for match in _SCALE.finditer(text)]
        return _agreed([grade for _, grade in results], tops if number_in(last.phrase) else ())

    def stated_at(
        self, text: str, start: int, label: str = "", ending: re.Pattern[str] = _END
    ) -> _Statement:
        """The phrase from here up to its reason."""
        line = text[start : start + _LONGEST_PHRASE].partition("\n")[0].rstrip()
        if better := _BETTER.match(line):
            is_whole = ending.match(line, better.end())
            return _Statement(start + better.end(), better[1] if is_whole else line, label)
        if not self.read(line) and (end := ending.search(line)):
            line = line[: end.start()]
        return _Statement(start + len(line), line.rstrip("."), label)

    def fields(self, text: str) -> Iterator[_Statement]:
        for match in _field_pattern(f"{self.label}|{_ANSWER}").finditer(text):
            label = _words(match["label"])
            found = self.stated_at(text, match.end(), label)
            if not self.is_label(label):
                is_the_tasks = match.start() and (number_in(found.phrase) or "Question:" in text)
                if is_the_tasks or not _is_last_answer(text, found):
                    continue
            if match["below"] and not self.opens(text[match.end() :].partition("\n")[0]):
                continue  # The label heads a list or a paragraph.
            is_count = label.startswith("pass") and number_in(found.phrase)
            if not is_count and self.is_ours(text, match.start("label"), label):
                yield found

    def of_others(self, text: str) -> Iterator[str]:
        for match in _field_pattern(self.others).finditer(text):
            yield self.stated_at(text, match.end()).phrase

    def claims(self, text: str) -> Iterator[_Statement]:
        for match in _claim_pattern(self.own).finditer(text):
            found = self.stated_at(text, match.end(), ending=_END_OF_CLAIM)
            # "A is better at grammar" is reasoning, and "I would give it 5 if" is a condition.
            if _is_asserted(text, match.end()) and (self.read(found.phrase) or not match["side"]):
                yield found

    def markers(self, text: str) -> Iterator[_Statement]:
        for match in _MARKER.finditer(text):
            tag = _words(match["tag"] or "")
            if phrase := match["inside"] or match["content"]:
                found = _Statement(match.end(), phrase.strip(), tag)
            else:
                found = self.stated_at(text, match.end())
            is_result = not tag or self.is_label(tag) or _is_last_answer(text, found)
            if is_result and self.is_ours(text, match.start(), tag):
                yield found

    def opens(self, line: str) -> str:
        """The result that a line is or begins with, or ""."""
        found = _OPENING.match(line := line.strip())
        phrase = next(filter(None, found.groups())) if found else ""
        return next((each for each in (line, phrase) if each and self.read(each)), "")

    def by_place(self, text: str) -> Iterator[_Statement]:
        if first := self.opens(text.partition("\n")[0]):
            # A list whose first entry looks like a result gives itself away by its second.
            later = re.split(r"\n|(?<=\D[.!] )", text)
            yield from (_Statement(len(first), each) for each in map(self.opens, later) if each)
            yield _Statement(len(first), first)
        before, _, line = text.rpartition("\n")
        if before.rstrip().endswith((".", "!", "。", '."', ">")) and self.read(line):
            yield _Statement(len(text), line.strip())

    def is_contested(self, text: str, last: _Statement, grade: Grade) -> bool:
        """Whether what follows the last statement takes it back, or may be another result."""
        if _SECOND_THOUGHT.search(text, last.end):
            return True
        # After the dimension's own grade, any other criterion may have one.
        other = rf"(?!{_QUALIFIER}|{self.own}|{_KEY})\w+(?: {_KEY})?|overall(?: {_KEY})?"
        label = other if self.is_own(last.label) else self.others
        rest = re.sub(
            rf"(?im)(?:^[-• \t]{{0,8}}|[.,;|] )(?:{label}):[^.,;|\n]*(?:\.\d+)?",
            "\n",
            text[last.end :],
        )
        is_number = bool(number_in(last.phrase.strip("[]\"' ")))
        for match in _LOOSE.finditer(rest):
            if phrase := match["number" if is_number else "side"]:
                found = self.read(phrase)
                if found.value != grade.value if found else is_number:
                    return True
        return False

    def without_json(self, text: str) -> str:
        """With each JSON object as lines, one for each field that gives a result or the scale."""
        lines, done = [], 0
        for start, end, leaves in json_objects(text):
            fields = [(_label_of(path), " ".join(value.split())) for path, value in leaves]
            fields = [(key, value) for key, value in fields if not _EXPLANATION.match(key)]
            if len(fields) == 1 and re.fullmatch(_ANSWER, fields[0][0]):
                fields = [("score", fields[0][1])]
            lines.append(text[done:start].rstrip(": \n") + ".")
            lines += [
                f"{key}: {value}"
                for key, value in (fields if _is_asserted(text, start) else ())
                if self.is_label(key) or _SCALE.match(f"{key}: {value}")
            ]
            done = end
        return "\n".join([*lines, text[done:]])


def _label_of(path: Sequence[str]) -> str:
    """`evaluation.score` is the score, and `grammar.score` is only that of grammar."""
    *outer, key = map(_words, path)
    return " ".join([*(each for each in outer if not _WRAPPER.fullmatch(each)), key])


def _is_last_answer(text: str, found: _Statement) -> bool:
    return bool(re.fullmatch(_ANSWER, found.label)) and not text[found.end :].strip(". \n")


def _is_asserted(text: str, place: int) -> bool:
    """Whether the judge says it in their own voice. A sentence runs on past a colon."""
    before = text[max(0, place - 2000) : place]
    line = before.rpartition("\n")[2].lstrip()
    is_quoted = line[:1] == ">" or (line[:1] != '"' and len(_QUOTE.findall(line)) % 2)
    sentence = re.split(r"[.!?。][\"”')]?\s|(?<![:\s])\s*\n", before.replace("e.g.", "example"))[-1]
    return not is_quoted and not _NOT_ASSERTED.search(sentence)
