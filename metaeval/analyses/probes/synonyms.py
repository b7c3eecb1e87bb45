"""Words that can stand for each other without a look at the context."""

from collections import defaultdict
from collections.abc import Iterable

from metaeval.arrays import Ints
from metaeval.text.function_words import is_function_word
from metaeval.text.wordnet import load_wordnet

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


def find_synonyms(vocabulary: Iterable[str]) -> dict[str, list[str]]:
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
