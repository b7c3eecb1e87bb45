import numpy as np
import pytest

from metaeval.text.wordnet import TABLE, load_wordnet
from tests import nltk_wordnet
from tools import derive_wordnet

needs_wordnet = pytest.mark.skipif(not nltk_wordnet.FOLDER.is_dir(), reason=nltk_wordnet.MISSING)


def share_a_meaning(one, other):
    positions, synsets = load_wordnet().meanings([one, other])
    return bool(set(synsets[positions == 0]) & set(synsets[positions == 1]))


@pytest.mark.parametrize("pair", ["car automobile", "cars autos", "went go", "geese goose"])
def test_synonyms_and_inflections_share_a_meaning(pair):
    assert share_a_meaning(*pair.split())


@pytest.mark.parametrize("pair", ["herring fish", "hot cold", "boss bos", "carred auto", "qzx qzx"])
def test_other_words_do_not(pair):
    assert not share_a_meaning(*pair.split())


def test_the_table_is_small_and_comes_with_its_notice():
    assert TABLE.stat().st_size < 500_000
    notice = TABLE.with_name("wordnet_notice.txt").read_text()
    assert "WordNet 3.0 Copyright 2006 by Princeton University" in notice


@pytest.mark.slow
@needs_wordnet
def test_the_table_is_what_the_script_derives():
    with np.load(TABLE) as shipped:
        for name, derived in derive_wordnet.derive(nltk_wordnet.FOLDER).items():
            np.testing.assert_array_equal(shipped[name], derived)


@pytest.mark.slow
@needs_wordnet
def test_with_quirks_a_word_has_the_synonyms_that_nltk_gives_it():
    wordnet, reader = load_wordnet(), nltk_wordnet.wordnet_reader()
    irregular = [form for forms in wordnet.irregular for form in forms]
    lemmas = [lemma for lemma in wordnet.lemmas[::400] if "_" not in lemma]
    words = [word + end for word in lemmas for end in ("", "s", "ed", "er")] + irregular[::20]
    positions, synsets = wordnet.meanings(words, quirks=True)
    members, listed_in = wordnet.listings(wordnet.lemmas)
    for at, word in enumerate(words):
        ours = {wordnet.lemmas[m] for m in members[np.isin(listed_in, synsets[positions == at])]}
        names = {name for synset in reader.synsets(word) for name in synset.lemma_names()}
        assert ours == {name for name in names if "_" not in name and name == name.lower()}, word
