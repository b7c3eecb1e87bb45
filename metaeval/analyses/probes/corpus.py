"""What the probes need to know about the references as a whole."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from metaeval.arrays import Ints
from metaeval.text.function_words import is_function_word
from metaeval.text.tokenizers import Tokenizer, tokenize
from metaeval.text.wordnet import load_wordnet

WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’.,-][\p{L}\p{N}]+)*")
# A capitalised word that does not open a sentence.
NAME = regex.compile(r"(?<=[\p{L}\p{N},] )\p{Lu}\p{Ll}{2,}\b")
_TOKENIZER = Tokenizer("alphanumeric", lowercase=True)
_ENGLISH_SHARE = 0.7
_SAMPLED_WORDS = 3000
# WordNet lists rare senses too, so everyday words, which have many, are paired here.
_EVERYDAY = """
    big:large small:little huge:enormous tiny:minuscule quick:fast quickly:rapidly happy:glad
    sad:unhappy angry:furious sick:ill rich:wealthy smart:clever pretty:lovely dirty:filthy
    gray:grey correct:accurate difficult:tough easy:simple whole:entire main:principal
    important:significant famous:renowned strange:odd wet:damp cold:chilly quiet:silent
    child:kid children:kids woman:lady women:ladies man:guy men:guys people:persons baby:infant
    doctor:physician student:pupil students:pupils lawyer:attorney mother:mom father:dad
    car:automobile cars:automobiles bike:bicycle bikes:bicycles plane:airplane planes:airplanes
    motorcycle:motorbike taxi:cab truck:lorry street:road streets:roads sidewalk:pavement
    couch:sofa fridge:refrigerator tv:television phone:telephone photo:photograph picture:image
    movie:film movies:films store:shop stores:shops house:home rug:carpet pants:trousers
    trash:garbage gift:present rock:stone rocks:stones sea:ocean forest:woods rabbit:bunny
    donut:doughnut donuts:doughnuts middle:center country:nation countries:nations job:occupation
    mistake:error mistakes:errors answer:reply choice:option goal:aim idea:notion area:region
    begin:start begins:starts began:started buy:purchase bought:purchased help:assist
    helped:assisted choose:select need:require needs:requires said:stated says:states
    shut:closed jumps:leaps jumping:leaping talking:speaking talks:speaks throwing:tossing
    sleeping:asleep walking:strolling walks:strolls shouting:yelling fixing:repairing
    almost:nearly maybe:perhaps often:frequently usually:normally outdoors:outside yes:yeah
"""


@lru_cache(maxsize=4096)  # Every probe reads the same few texts of an item.
def words_of(text: str) -> tuple[str, ...]:
    """Lower-case words without punctuation, or characters in a script without spaces."""
    return tuple(tokenize(text, _TOKENIZER))


def content_words(text: str) -> list[str]:
    return [word for word in words_of(text) if not is_function_word(word)]


def answer_key(text: str) -> str:
    """What two texts share when they differ only in case and punctuation."""
    return " ".join(words_of(text))


@dataclass(frozen=True, eq=False)
class Corpus:
    """references: each item's, with none blank."""

    references: Sequence[tuple[str, ...]]

    @cached_property
    def word_counts(self) -> Counter[str]:
        """In how many items each word occurs."""
        return Counter(
            word for texts in self.references for word in dict.fromkeys(words_of(" ".join(texts)))
        )

    @cached_property
    def is_english(self) -> bool:
        common = [
            pair for pair in self.word_counts.most_common(_SAMPLED_WORDS) if pair[0].isalpha()
        ]
        listed = set(load_wordnet().meanings([word for word, _ in common])[0].tolist())
        known = sum(n for at, (w, n) in enumerate(common) if at in listed or is_function_word(w))
        return known >= _ENGLISH_SHARE * sum(n for _, n in common)

    @cached_property
    def synonyms(self) -> dict[str, list[str]]:
        return _find_synonyms(self.word_counts)

    @cached_property
    def keywords(self) -> list[str]:
        """The content words, most widespread first."""
        words = (word for word, _ in self.word_counts.most_common() if not is_function_word(word))
        # A lone Latin letter is what is left of "'s" or "n't".
        return [
            word for word in words if not (len(word) == 1 and word.isascii() and word.isalpha())
        ]

    @cached_property
    def names(self) -> list[str]:
        found = {name for texts in self.references for text in texts for name in NAME.findall(text)}
        return sorted(name for name in found if not is_function_word(name.lower()))

    @cached_property
    def most_frequent(self) -> str:
        """The answer that most items have or, where none repeats, the most commonplace one."""
        by_item = [{answer_key(text): text for text in texts} for texts in self.references]
        counts = Counter(key for answers in by_item for key in answers)
        spelt = {key: text for answers in by_item for key, text in answers.items()}

        def commonness(key: str) -> tuple[int, float]:
            words = key.split()
            return counts[key], sum(self.word_counts[w] for w in set(words)) / (len(words) + 2)

        return spelt[max(spelt, key=commonness)]


def _find_synonyms(vocabulary: Iterable[str]) -> dict[str, list[str]]:
    """Synonyms for lower-case words: an everyday pair, or else another word of the vocabulary.

    Two words of the vocabulary are synonyms where WordNet gives them the same senses and no others.
    """
    words = sorted(
        {w for w in vocabulary if w.isalpha() and len(w) > 3 and not is_function_word(w)}
    )
    wordnet = load_wordnet()
    listed, inflected = _senses(*wordnet.listings(words)), _senses(*wordnet.meanings(words))
    alike: dict[frozenset[int], list[str]] = defaultdict(list)
    for position, synsets in listed.items():
        # "drawn" is listed as a synonym of "worn", but it is far more often a form of "draw".
        if synsets == inflected[position]:
            alike[frozenset(synsets)].append(words[position])
    synonyms = {
        word: [other for other in group if other != word]
        for group in alike.values()
        if len(group) > 1
        for word in group
    }
    for first, second in (pair.split(":") for pair in _EVERYDAY.split()):
        synonyms[first], synonyms[second] = [second], [first]
    return synonyms


def _senses(positions: Ints, synsets: Ints) -> dict[int, set[int]]:
    senses: dict[int, set[int]] = defaultdict(set)
    for position, synset in zip(positions.tolist(), synsets.tolist(), strict=True):
        senses[position].add(synset)
    return senses
