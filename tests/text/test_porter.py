import random

import pytest
from nltk.stem.porter import PorterStemmer

from metaeval.text.porter import stem

SUFFIXES = """
    s es ies sses ed ied eed ing y e l ll ly ally fully ously ently bly ational tional ency ancy
    izer ization ation ator alism iveness fulness ousness ality ivity bility logy icate ative
    alize icity ical ful ness al ance ence er ic able ible ant ement ment ent ion sion ou ism
    ate ity ous ive ize at bl iz
"""


@pytest.mark.slow
def test_stems_are_nltks():
    generator, peer, suffixes = random.Random(0), PorterStemmer(), SUFFIXES.split()
    words = [*peer.pool, *suffixes]
    for _ in range(20_000):
        root = generator.choices("aeiouyybdlsttwxzé1", k=generator.randrange(7))
        words.append("".join(root + generator.choices(suffixes, k=generator.randrange(3))))
    assert [stem(word) for word in words] == [peer.stem(word) for word in words]
