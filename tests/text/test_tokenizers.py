import random
import unicodedata
from importlib.util import find_spec
from typing import get_args

import pytest
from rouge_score.tokenize import tokenize as rouge_score_tokenize
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from metaeval.text.spans import spans_of, token_spans
from metaeval.text.tokenizers import (
    WHOLE_TEXT,
    Tokenizer,
    TokenizerName,
    split_lines,
    split_sentences,
    tokenize,
)
from metaeval.text.tokens import encode

PIECES = [
    *".,-'\"&;()/_$éßİЖ猫😀’\xad\uffff\ud800",
    *["ab", "AB", "1", "23", "e\u0301", "ก้"],
    *["&amp;", "&quot;", "&lt;", "<skipped>", "n't", "No.", "1/2", "The", "<a b>"],
    *[" ", " ", " ", "\n", "\t", "\xa0", "\x1c", "-\n"],
]
NEEDS_MECAB = pytest.mark.skipif(not find_spec("MeCab"), reason="needs the ja extra")
EVERY_TOKENIZER = [
    pytest.param(Tokenizer(name, lowercase, quirks), marks=[NEEDS_MECAB] * (name == "ja-mecab"))
    for name in get_args(TokenizerName)
    for lowercase, quirks in [(False, False), (True, False), (True, True)]
]
BARE_PTB, COCO_PTB = Tokenizer("ptb"), Tokenizer("ptb", quirks=True)


def random_texts(number):
    generator = random.Random(0)
    return ["".join(generator.choices(PIECES, k=generator.randrange(12))) for _ in range(number)]


@pytest.mark.parametrize("lowercase", [False, True])
def test_13a_with_quirks_is_sacrebleus(lowercase):
    peer = Tokenizer13a()
    for text in random_texts(3000):
        expected = peer((text.lower() if lowercase else text).rstrip()).split()
        assert tokenize(text, Tokenizer("13a", lowercase, quirks=True)) == expected


def test_alphanumeric_with_quirks_is_rouge_scores():
    for text in random_texts(3000):
        assert tokenize(text, Tokenizer("alphanumeric", True, True)) == rouge_score_tokenize(
            text, None
        )


@pytest.mark.parametrize("tokenizer", EVERY_TOKENIZER, ids=str)
def test_encoding_many_texts_equals_tokenizing_each(tokenizer):
    texts = random_texts(300)
    tokens = encode(texts, tokenizer)
    assert [tokens.words(t) for t in range(300)] == [tokenize(text, tokenizer) for text in texts]
    assert len(set(tokens.vocabulary)) == len(tokens.vocabulary)


@pytest.mark.parametrize("tokenizer", EVERY_TOKENIZER, ids=str)
def test_every_token_has_a_span_inside_its_text(tokenizer):
    for text in random_texts(300):
        spans = token_spans(text, tokenizer)
        assert len(spans) == len(tokenize(text, tokenizer)), repr(text)
        assert all(0 <= start <= end <= len(text) for start, end in spans)


@pytest.mark.parametrize("name", sorted({*get_args(TokenizerName)} - {*WHOLE_TEXT}))
def test_canonically_equal_texts_have_the_same_tokens(name):
    text = "Café Việt 한국어 がぎ"
    decomposed = unicodedata.normalize("NFD", text)
    assert tokenize(decomposed, Tokenizer(name)) == tokenize(text, Tokenizer(name))


@pytest.mark.parametrize("name", ["13a", "ptb", "whitespace", "alphanumeric"])
def test_only_scripts_without_spaces_are_split_by_character(name):
    tokens = tokenize("猫がgpu不錯 น้ำ 한국어 кошка बिल्ली", Tokenizer(name))
    assert tokens == ["猫", "が", "gpu", "不", "錯", "น้", "ำ", "한국어", "кошка", "बिल्ली"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The dog's ball ISN'T red.", "the dog 's ball is n't red"),
        ("We cannot go; they're gonna wait", "we can not go they 're gon na wait"),
        ("it’s “fine” -- really...", "it 's fine really"),
        ("Mr. Li of the U.S. ate 2 oz. at St. Ives", "mr. li of the u.s. ate 2 oz at st. ives"),
        ("No. 5 said no. Then left", "no. 5 said no then left"),
        ("Take plan B. The end", "take plan b the end"),
        ("$3,000.50 or 5% at 10:30am", "$ 3,000.50 or 5 % at 10:30 am"),
        ("a black/white t-shirt at 5 o'clock", "a black/white t-shirt at 5 o'clock"),
        ("AT&T and b&w &amp; more", "at&t and b & w & more"),
        ("the '90s, 'new' boys' toys", "the '90s new boys toys"),
        ("(a) [b] £2 €3 wow!!", "-lrb- a -rrb- -lsb- b -rsb- # 2 $ 3 wow !!"),
    ],
)
def test_ptb_with_quirks_follows_the_coco_tokenizer(text, tokens):
    assert tokenize(text, COCO_PTB) == tokens.split()


def test_bare_ptb_drops_all_punctuation_and_keeps_symbols():
    text = "¿(B.) [b] £2 €3 5% wow!! 好。 😀"
    assert tokenize(text, BARE_PTB) == ["b", "b", "£", "2", "€", "3", "5", "%", "wow", "好", "😀"]


def test_a_mixed_fraction_is_one_token_only_where_no_break_spaces_hold():
    assert tokenize("add 1 1/2 cups", COCO_PTB) == ["add", "1", "1/2", "cups"]
    joined = Tokenizer("ptb", quirks=True, no_break=True)
    assert tokenize("add 1 1/2 cups", joined) == ["add", "1\xa01/2", "cups"]


@pytest.mark.parametrize(
    ("tokenizer", "text", "pieces"),
    [
        (BARE_PTB, "  It’s (Cafe\u0301) time.", ["It", "’s", "Cafe\u0301", "time"]),
        (COCO_PTB, "a (b) c", ["a", "(", "b", ")", "c"]),
        (
            Tokenizer("13a"),
            "say &quot; well-\nknown, ok",
            ["say", "&quot;", "well-\nknown", ",", "ok"],
        ),
        (
            Tokenizer("alphanumeric", True),
            "İki STRASSE_ß 猫犬",
            ["İki", "STRASSE", "ß", "猫", "犬"],
        ),
    ],
)
def test_spans_point_into_the_text_as_given(tokenizer, text, pieces):
    assert [text[start:end] for start, end in token_spans(text, tokenizer)] == pieces


def test_spans_that_touch_become_one():
    assert spans_of("abc de", Tokenizer("char"), [4, 0, 1, 3]) == ((0, 2), (4, 6))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Ng paid 3.50 in the U.S. today. ", 'He said "no!" ', "Why? ", "Nobody knows"],
        ["it rained . ", "we left ."],
        ["下雨了。", "我们走了！"],
        ["Two cafe\u0301s. ", "E\u0301. Zola wrote."],
        ["यह किताब. ", "वह घर."],
        ["네. ", "좋아요."],
        ["We came at last. ", "Approx. ten did."],
        ["One. Two.\n", "Three."],
        ["One. ", "Two.\n"],
    ],
)
def test_sentences_end_at_stops_unless_the_text_has_lines(sentences):
    assert split_sentences("".join(sentences)) == sentences


def test_sentences_and_lines_join_to_the_text():
    for text in random_texts(500):
        assert "".join(split_sentences(text)) == "".join(split_lines(text)) == text
