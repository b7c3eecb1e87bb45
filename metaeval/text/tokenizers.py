"""Splits texts into tokens.

Every tokenizer cuts a text at whitespace into chunks, and then splits each chunk by itself.
That is what makes `encode` fast: it splits each distinct chunk once.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import regex

from metaeval.text import ptb

TokenizerName = Literal["13a", "ptb", "whitespace", "char", "alphanumeric"]

_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Bopomofo}\p{Yi}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}\p{Tai_Tham}\p{New_Tai_Lue}\p{Tai_Le}\p{Javanese}\p{Balinese}]"
)
# Punctuation of those scripts has no space around it either.
_UNSPACED_CHARACTER = regex.compile(rf"((?:{_UNSPACED}|[、-〃〈-】〔-〟・！（），：；？])\p{{M}}*)")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*(?<![\u200c\u200d])")
_ASCII_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")

_13A_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_13A_SYMBOLS = {ord(symbol): f" {symbol} " for symbol in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_13A_STOP_AFTER_NON_DIGIT = re.compile(r"([^0-9])([.,])")
_13A_STOP_BEFORE_NON_DIGIT = re.compile(r"([.,])([^0-9])")
_13A_DASH_AFTER_DIGIT = re.compile(r"(?<=[0-9])-")


@dataclass(frozen=True)
class Tokenizer:
    """One way to split text.

    name: `ptb` always lower-cases and drops punctuation, as the COCO caption scorers do.
    quirks: do as the peer does. Without it a text is put in NFC, letters of every script are
        kept, scripts written without spaces are split by character, and `ptb` drops brackets.
    no_break: a no-break space stays inside its token. The peer of `ptb` writes one in "1 1/2",
        and of the COCO scorers only ROUGE-L keeps it.
    """

    name: TokenizerName
    lowercase: bool = False
    quirks: bool = False
    no_break: bool = False

    @property
    def deleted(self) -> re.Pattern[str]:
        """What `13a` deletes: a tag, and a hyphen that breaks a word across lines."""
        deleted = r"<skipped>|-(?:<skipped>)*\n(?=\s*\S)"
        return re.compile(deleted, re.IGNORECASE if self.lowercase else 0)

    def clean(self, text: str) -> str:
        """Apply the rules that look beyond one chunk. Only `13a` changes the text's length."""
        if self.name == "ptb":
            return ptb.apply_context(text, self.quirks)
        if self.name == "13a" and ("\n" in text or "<" in text):
            return self.deleted.sub("", text)
        return text.replace("\xa0", ptb.JOINER) if self.no_break else text

    def split(self, chunk: str) -> list[str]:
        """Split one chunk of a cleaned text."""
        if chunk.isascii():
            return self._split_spaced(chunk)
        if self.quirks:
            tokens = self._split_spaced(chunk)
            if ptb.JOINER not in chunk or not (self.name == "ptb" or self.no_break):
                return tokens
            tokens = [ptb.restore(token) for token in tokens]
            return tokens if self.no_break else " ".join(tokens).split()
        chunk = unicodedata.normalize("NFC", chunk)
        if self.name == "char":
            return self._split_spaced(chunk)
        pieces = _UNSPACED_CHARACTER.split(chunk)
        return [token for piece in pieces if piece for token in self._split_spaced(piece)]

    def _split_spaced(self, chunk: str) -> list[str]:
        if self.name == "ptb":
            return ptb.split(chunk, self.quirks)
        chunk = chunk.lower() if self.lowercase else chunk
        if self.name == "char":
            return list(chunk)
        if self.name == "whitespace" or (chunk.isascii() and chunk.isalnum()):
            return [chunk]
        if self.name == "13a":
            return _split_13a(chunk)
        ascii_only = self.quirks or chunk.isascii()
        return (_ASCII_ALPHANUMERIC if ascii_only else _ALPHANUMERIC).findall(chunk)


def tokenize(text: str, tokenizer: Tokenizer) -> list[str]:
    """The tokens of one text. For many texts, `tokens.encode` is faster."""
    return [token for chunk in tokenizer.clean(text).split() for token in tokenizer.split(chunk)]


def _split_13a(chunk: str) -> list[str]:
    """The rules of WMT's mteval-v13a: symbols stand alone, and so do stops outside numbers."""
    if chunk.isalpha():
        return [chunk]
    if chunk[-1] in ".,:;!?" and chunk[:-1].isalpha():
        return [chunk[:-1], chunk[-1]]
    if "&" in chunk:
        for entity, symbol in _13A_ENTITIES.items():
            chunk = chunk.replace(entity, symbol)
    chunk = f" {chunk.translate(_13A_SYMBOLS)} "
    chunk = _13A_STOP_AFTER_NON_DIGIT.sub(r"\1 \2 ", chunk)
    chunk = _13A_STOP_BEFORE_NON_DIGIT.sub(r" \1 \2", chunk)
    return _13A_DASH_AFTER_DIGIT.sub(" - ", chunk).split()
