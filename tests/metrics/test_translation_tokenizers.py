"""sacrebleu's tokenizers by language, and what signatures and notes say of text without spaces."""

import random

import pytest
import sacrebleu
from numpy.testing import assert_allclose

from metaeval.errors import InputError
from metaeval.metrics import base
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.text.spans import token_spans
from metaeval.text.tokenizers import MECABS, Tokenizer, tokenize
from tests.metrics.batches import (
    batch_of,
    corpus_score_of,
    counts_of,
    notes_of,
    random_batch,
    scores_of,
)

CHINESE = batch_of(["小狗在窗台上睡觉。", "OK"], [["小猫在窗台上睡觉。"], ["OK"]])
JAPANESE = batch_of(["犬はベッドにいます。"], [["猫がベッドにいました。"]])
THAI = batch_of(["แมวนอนหลับอยู่"], [["หมานอนหลับอยู่"]])


@pytest.fixture(params=["zh", "ja-mecab", "ko-mecab", "intl"])
def name(request):
    if request.param in MECABS:
        pytest.importorskip(MECABS[request.param].program)
    return request.param


@pytest.mark.parametrize("lowercase", [False, True])
def test_tokens_are_sacrebleus(name, lowercase):
    peer = sacrebleu.BLEU(tokenize=name, lowercase=lowercase)._preprocess_segment
    pieces = [*"aÉ15..,,-'$  \n\u3000。，“—€猫がカ１𠀀😀²\u0301", "&amp;", "<skipped>"]
    pieces += ["고양이", "가", "잔다", "\u1100\u1161"]
    generator = random.Random(0)
    for _ in range(1500):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 9)))
        assert tokenize(text, Tokenizer(name, lowercase)) == peer(text).split(), text


def test_every_character_is_chinese_where_sacrebleu_says_so():
    text = "a".join(map(chr, [*range(0x80, 0xD800), *range(0xE000, 0x10000), 0x20000, 0x2F800]))
    assert tokenize(text, Tokenizer("zh")) == sacrebleu.BLEU(tokenize="zh").tokenizer(text).split()


@pytest.mark.parametrize("variant", ["none", "sacrebleu"])
def test_korean_bleu_is_sacrebleus(variant):
    pytest.importorskip("mecab_ko")
    words = [
        "고양이가",
        "고양이는",
        "창가에서",
        "창가에",
        "잤습니다.",
        "3.5km를",
        "걸었다,",
        "AI를",
    ]
    drawn = random_batch(0, words, shortest=1)
    batch = batch_of(drawn.candidates, [texts[:1] for texts in drawn.references])
    peer = sacrebleu.BLEU(tokenize="ko-mecab", effective_order=True)
    pairs = list(zip(batch.candidates, batch.references, strict=True))
    rows = [peer.sentence_score(*pair).score for pair in pairs]
    corpus = peer.corpus_score(batch.candidates, [[texts[0] for texts in batch.references]]).score
    spec = f"bleu(tokenizer=ko-mecab,variant={variant})"
    assert_allclose(100 * scores_of(spec, batch), rows, rtol=0, atol=1e-9)
    assert_allclose(100 * corpus_score_of(spec, batch), corpus, rtol=0, atol=1e-9)
    assert tokenize("고양이가 잔다", Tokenizer("ko-mecab")) == ["고양이", "가", "잔다"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["zh", "ja-mecab", "intl"], indirect=True)
def test_bleu_is_sacrebleus_on_wmt22(data_folder, name):
    language = "ja" if name == "ja-mecab" else "zh"
    candidates, references = (
        (data_folder / f"wmt22-lines/{side}.{language}").read_text("utf-8").split("\n")[:-1]
        for side in ("Online-A", "ref")
    )
    peer = sacrebleu.BLEU(tokenize=name, effective_order=True)
    rows = [peer.sentence_score(c, [r]).score for c, r in zip(candidates, references, strict=True)]
    corpus = peer.corpus_score(candidates, [references]).score
    batch = batch_of(candidates, zip(references))
    for spec in (f"bleu(tokenizer={name})", f"bleu(variant=sacrebleu,tokenizer={name})"):
        metric, counts = parse_spec(spec), counts_of(spec, batch)
        assert_allclose(100 * metric.score(counts), rows, rtol=0, atol=1e-9)
        assert_allclose(100 * metric.corpus_score(counts.sum(0)[None]), corpus, rtol=0, atol=1e-9)


def test_tokens_are_found_again_in_the_text(name):
    text, tokenizer = " 猫が寝る, Cats 3.5%。", Tokenizer(name, lowercase=True)
    found = [text[start:end].lower() for start, end in token_spans(text, tokenizer)]
    assert found == tokenize(text, tokenizer)


@pytest.mark.parametrize(
    ("spec", "batch", "remedy"),
    [
        ("bleu(variant=sacrebleu)", CHINESE, "zh"),
        ("bleu(variant=sacrebleu)", JAPANESE, "ja-mecab"),
        ("bleu(variant=sacrebleu)", THAI, "char"),
        ("bleu(tokenizer=intl)", CHINESE, "zh"),
        ("bleu(tokenizer=zh)", JAPANESE, "ja-mecab"),
        ("ter(variant=sacrebleu)", CHINESE, "zh"),
        ("rouge2(variant=rouge_score)", CHINESE, "zh"),
        ("rougeL(variant=coco)", CHINESE, "zh"),
        ("cider(variant=coco)", CHINESE, "zh"),
        ("meteor(variant=nltk)", CHINESE, "zh"),
        ("token_f1(variant=squad)", CHINESE, "zh"),
        ("wer(unspaced=keep)", CHINESE, "zh"),
    ],
)
def test_unsplit_text_is_warned_of_and_the_remedy_works(spec, batch, remedy):
    pytest.importorskip("MeCab")
    notes = notes_of(spec, batch)
    assert notes["unsplit_text"].startswith("In 1 row (0),")
    assert notes["unsplit_text"].endswith(f"Set tokenizer={remedy}.")
    assert "too_short" not in notes
    assert "no word in a reference" not in notes.get("distorted_rows", "")
    mended = spec.replace("tokenizer=intl", "").replace("tokenizer=zh", "")
    mended = mended.replace("(", f"(tokenizer={remedy},")
    assert "unsplit_text" not in notes_of(mended, batch)
    assert scores_of(mended, batch)[0] != scores_of(spec, batch)[0]


def test_words_that_their_user_has_split_draw_no_warning():
    batch = batch_of(["小狗 在 窗台 上 睡觉"], [["小猫 在 窗台 上 睡觉"]])
    assert not notes_of("bleu(variant=sacrebleu)", batch)


@pytest.mark.parametrize(
    ("spec", "peer"),
    [
        ("bleu", "bleu(variant=sacrebleu,tokenizer=zh)"),
        ("chrf(word_order=2)", "chrf(variant=sacrebleu,word_order=2)"),
    ],
)
def test_a_bare_name_says_that_it_split_by_character(spec, peer):
    note = notes_of(spec, CHINESE)["split_by_character"]
    assert note.startswith("In 1 row (0),")
    assert note.endswith(f"use {peer}.")
    assert "unspaced=char" in parse_spec(spec).signature
    assert "unspaced" not in parse_spec(peer).signature + parse_spec(spec).label
    assert "unspaced=char" in parse_spec(peer.replace("(", "(unspaced=char,")).label


def test_unspaced_is_all_that_parts_chrf_plus_plus_from_sacrebleus():
    theirs = sacrebleu.sentence_chrf(CHINESE.candidates[0], CHINESE.references[0], word_order=2)
    kept = scores_of("chrf(word_order=2,unspaced=keep)", CHINESE)[0]
    assert 100 * kept == pytest.approx(theirs.score)
    note = notes_of("chrf(variant=sacrebleu,word_order=2)", CHINESE)["unsplit_text"]
    assert note.startswith("In 1 row (0),")
    assert note.endswith("Set word_order=0, or unspaced=char.")
    assert not notes_of("chrf", CHINESE)


@pytest.mark.parametrize("extra", ["ja", "ko"])
def test_mecab_without_its_extra_says_how_to_install_it(monkeypatch, extra):
    monkeypatch.setattr(base, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=rf"pip install \"\.\[{extra}\]\""):
        parse_spec(f"bleu(tokenizer={extra}-mecab)").pinned()
