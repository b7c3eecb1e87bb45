"""Tells the punctuation of prose from the marks that are part of an answer.

Stops, commas, quotes, brackets, hyphens and Markdown's emphasis only dress an answer: "(Paris)."
is "Paris". A symbol, or a mark that belongs to a number or a term, changes it: "C++" is not "C",
nor "-5" "5", nor "1/2" "12".
"""

import unicodedata

import regex

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SAME_MARKS = _FULL_WIDTH | str.maketrans(
    dict(zip("−‐‑‒–٪٫٬⁄′’´″”", "-----%.,/'''\"\"", strict=True)) | {"≤": "<=", "≥": ">="}
)
# In a date or a season, such as 2004/05, a slash says what a dash says.
_DATE = regex.compile(r"\b(?:(?:19|20)\d\d(?:/\d\d?){1,2}|\d\d?/\d\d?/\d{4})\b")
_PERCENT = regex.compile(r"(?<=\d) ?per ?cent\b")
_LATEX_FORMULA = regex.compile(r"\A\$([^$]+)\$\.?\Z")

# The end and the start of an operand: a number, a variable or a bracket.
_LEFT, _RIGHT = r"(?:[\p{N})]|(?<!\p{L})\p{L})", r"(?:[\p{N}(]|\p{L}(?!\p{L}))"
# Other ways to write one number: with a thousands comma, a plus sign or spaces around its marks.
# In both patterns the opening look-ahead is only for speed.
_NEEDLESS = regex.compile(
    rf"""(?=[,+\ ]) (?:
      (?<=\d) , (?=(?:\d\d,){{0,4}}\d{{3}}(?!\d))
    | (?<![^\s\p{{Ps}}\p{{Pi}}"'`*_]) \+ (?=[\w\p{{Sc}}])
    | (?<=\d) \ (?=%) | (?<=[<>]=?|(?<!\d\ ?)\p{{Sc}}) \ (?=-?\.?\d)
    | (?<=\d) \ (?P<mark>[-:])-? \ (?=\d)
    | (?<={_LEFT}) \ (?P<mark>[*/]) \ (?={_RIGHT})
    )""",
    regex.VERBOSE,
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_PROSE = regex.compile(
    rf"""(?=[\p{{P}}`]) (?:(?:
      [%‰\\]
    | (?<=\p{{N}}%?) \p{{P}}+ (?=\p{{Sc}}?\p{{N}})     # 2.5, 1/2, 3:30, $5-$10
    | (?<![\w.,]) \. (?=\d)                            # .5
    | (?<={_LEFT}) [*/] (?={_RIGHT})                   # x/2
    | (?<![^\W_]|[.-]) - (?![\s-]|\Z)                  # -5, -x
    | (?<=\de|{_UNSPACED}) - (?=\d)                    # 1e-5, and a sign where no space is written
    | (?<=[^\W_]) [-\#] (?![^\W_]|-)                   # A-, C#
    | (?<=\A[^*]*\w) \* (?![\w*])                      # A*, where nothing opened an emphasis
    | (?<=\A[^'"‘“„]*\d) ['"] (?!\w)                   # 6' and 6", where nothing opened a quote
    ) (*SKIP)(*FAIL) | .)""",
    regex.VERBOSE,
)
# Where a number ends without a space.
_SEAM = regex.compile(
    r"""(?<=\d) \.0+ (?![.,]?\d)                       # 950.00
    | (?<=\d) (?=\p{L}) | (?<=\p{L}) (?=\p{N})         # 1990s
    | (?<=\d%?) - (?=\p{Sc}?\d)                        # 1990-95
    | \p{P}? (?: \[ | (?=[⁰¹²³⁴-⁹]) ) | \]             # 1990.[1], 1990¹
    | (?P<symbol>(?![+<>])[\p{S}%‰])                   # $5, 25°""",
    regex.VERBOSE,
)


def without_prose_marks(text: str, gap: str = "") -> str:
    """The text in lower case, with `gap` for each mark of prose, and one spelling of the rest."""
    text = " ".join(text.lower().split())
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_SAME_MARKS)
    if "cent" in text:
        text = _PERCENT.sub("%", text)
    if text.replace(" ", "").isalnum():
        return text
    text = _LATEX_FORMULA.sub(r"\1", with_dashes_in_dates(text))
    return _PROSE.sub(gap, _NEEDLESS.sub(r"\g<mark>", text))


def with_dashes_in_dates(text: str) -> str:
    return _DATE.sub(lambda date: date[0].replace("/", "-"), text) if "/" in text else text


def parted_at_marks(text: str) -> str:
    """As `without_prose_marks`, but a word ends at a mark, and a number before its unit."""
    return _SEAM.sub(r" \g<symbol> ", without_prose_marks(text, " "))
