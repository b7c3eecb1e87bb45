"""NLTK's METEOR over Debian's WordNet files, as an oracle for tests and benchmarks."""

import io
import warnings
from functools import cache
from pathlib import Path

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from nltk.translate.meteor_score import meteor_score
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

FOLDER = Path("/usr/share/wordnet")
MISSING = f"needs WordNet 3.0 in {FOLDER}: install Debian's wordnet-base"


class _DebianReader(WordNetCorpusReader):
    """Debian leaves out two files that NLTK reads at the start and that METEOR does not use."""

    def open(self, file):
        if file == "lexnames":
            return io.StringIO("".join(f"{number} file{number} 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version="wordnet"):
        return None


@cache
def wordnet_reader():
    nltk.data.path.append(str(FOLDER))  # NLTK reads only under the folders of this list.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _DebianReader(str(FOLDER), None)


def nltk_meteor(candidates, references):
    """A score for each candidate, on lower-cased 13a tokens."""
    tokenizer, wordnet = Tokenizer13a(), wordnet_reader()

    def split(text):
        return tokenizer(text.lower().rstrip()).split()

    return [
        meteor_score([split(text) for text in texts], split(candidate), wordnet=wordnet)
        for candidate, texts in zip(candidates, references, strict=True)
    ]
