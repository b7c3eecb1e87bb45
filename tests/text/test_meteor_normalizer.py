"""Meteor 1.5's words and stems. The expected values are what its jar gives."""

import pytest

from metaeval.metrics.meteor.coco_words import normalize
from metaeval.text import porter2

ABBREVIATIONS = {"Mr": False, "v": False, "No": True}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's a dog's life, isn't it?", "it 's a dog 's life , isn 't it ?"),
        (
            "U.S.-based far-off a-b-c-d a---b -lrb- 5-6 -5",
            "us based far off a b-c d a--b -lrb- 5 6 -5",
        ),
        (
            "Mr. Smith No. 5 no. 5 v. Board etc. And etc. and",
            "mr. smith no. 5 no . 5 v. board etc . and etc. and",
        ),
        ("3.5. 3,000 a,b 3,a a,,b a,b,c", "3.5 . 3,000 a , b 3 , a a , ,b a , b,c"),
        ("wait... ok.... a.b a.b.", "wait ... ok .... a.b ab"),
        ("“curly” ``two'' a–b a—b", '" curly " " two " a - b a — b'),
        ("he 's 5's 5'6 5'a", "he ' s 5 's 5 ' 6 5'a"),
        ("Ünï Привет 你好 γα", "ünï привет 你 好 γ α"),
        ("zz.\xa0z", "zz . z"),
        ("\t", ""),
    ],
)
def test_normalize(text, words):
    assert normalize(text, ABBREVIATIONS) == words.split()


def test_stems_are_those_of_the_old_snowball():
    stems = """evening:even organic:organ added:ad university:univers generously:generous skies:sky
        innings:inning cries:cri ties:tie gas:gas hoping:hope hopping:hop agreed:agre feed:feed
        saying:say relational:relat controlling:control adoption:adopt 's:'s dog's:dog"""
    expected = dict(pair.split(":") for pair in stems.split())
    assert {word: porter2.stem(word) for word in expected} == expected
