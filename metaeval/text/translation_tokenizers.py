"""The rules of WMT's tokenizers, as sacrebleu applies them. Each adds spaces to a text."""

import re
import threading
from typing import Any

import regex

from metaeval.errors import InputError
from metaeval.prose import quoted

_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ASCII_SYMBOLS = {ord(symbol): f" {symbol} " for symbol in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_STOP_AFTER_NON_DIGIT = re.compile(r"([^0-9])([.,])")
_STOP_BEFORE_NON_DIGIT = re.compile(r"([.,])([^0-9])")
_DASH_AFTER_DIGIT = re.compile(r"(?<=[0-9])-")

# What sacrebleu takes for Chinese. It means to include the ideographs beyond U+FFFF, and through a
# slip in its escapes has the first range here instead: dashes, quotes, arrows and other symbols.
_CHINESE = re.compile(
    "([\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef])"
)
_MARK_AFTER_NON_NUMBER = regex.compile(r"(\P{N})(\p{P})")
_MARK_BEFORE_NON_NUMBER = regex.compile(r"(\p{P})(\P{N})")
_SYMBOL = regex.compile(r"(\p{S})")

_this_thread = threading.local()


def space_13a(chunk: str) -> str:
    """mteval-v13a: ASCII symbols stand alone, and so do stops outside numbers."""
    if chunk.isalpha():
        return chunk
    if chunk[-1] in ".,:;!?" and chunk[:-1].isalpha():
        return f"{chunk[:-1]} {chunk[-1]}"
    if "&" in chunk:
        for entity, symbol in _ENTITIES.items():
            chunk = chunk.replace(entity, symbol)
    return _space_ascii(f" {chunk} ")


def space_chinese(text: str) -> str:
    """Each Chinese character stands alone, and the rest is split much as by 13a."""
    return _space_ascii(" ".join(_CHINESE.split(text.strip())))


def space_international(text: str) -> str:
    """mteval-v14: the symbols of any script stand alone, as does punctuation outside numbers."""
    text = _MARK_AFTER_NON_NUMBER.sub(r"\1 \2 ", text.rstrip())
    return _SYMBOL.sub(r" \1 ", _MARK_BEFORE_NON_NUMBER.sub(r" \1 \2", text))


def space_japanese(text: str) -> str:
    """The words that MeCab finds with the IPA dictionary."""
    # MeCab takes only UTF-8, and a text that was cut short may end in half an emoji.
    spaced = _tagger().parse(text.strip().encode(errors="replace").decode())
    if spaced is None:
        raise InputError(f"MeCab cannot split {quoted(text)}. Shorten it, or use tokenizer=char.")
    return str(spaced)


def _space_ascii(text: str) -> str:
    text = _STOP_AFTER_NON_DIGIT.sub(r"\1 \2 ", text.translate(_ASCII_SYMBOLS))
    return _DASH_AFTER_DIGIT.sub(" - ", _STOP_BEFORE_NON_DIGIT.sub(r" \1 \2", text))


def _tagger() -> Any:
    if not hasattr(_this_thread, "tagger"):
        import ipadic
        import MeCab

        _this_thread.tagger = MeCab.Tagger(f"{ipadic.MECAB_ARGS} -Owakati")
    return _this_thread.tagger
