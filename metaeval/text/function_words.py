"""The closed word classes of English, which carry grammar more than content."""

_CLASSES = {
    "determiners": """a an the this that these those each every either neither some any no all both
        another other such much many more most few less several""",
    "pronouns": """i me my mine myself you your yours yourself yourselves he him his himself she
        her hers herself it its itself we us our ours ourselves they them their theirs themselves
        who whom whose which what there""",
    "prepositions": """about above across after against along among around as at before behind below
        beneath beside between beyond by despite down during except for from in inside into near of
        off on onto out outside over per since through throughout to toward towards under until up
        upon via with within without""",
    "conjunctions": """and or but nor so yet if because although though while whereas whether unless
        than when where why how""",
    "auxiliaries": """be am is are was were been being have has had having do does did will would
        shall should can could may might must""",
    "particles": "not also just only too very then",
    # The PTB tokenizer splits "can't" into "ca" and "n't".
    "clitics": "'s 're 've 'd 'll 'm n't ca wo",
}

FUNCTION_WORDS = frozenset(word for words in _CLASSES.values() for word in words.split())


def is_function_word(token: str) -> bool:
    """Whether a lower-case token is a function word or punctuation."""
    return token in FUNCTION_WORDS or not any(map(str.isalnum, token))
