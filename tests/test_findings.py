import pickle

from metaeval.findings import Severity, joined, mark, mark_quoted, notice, warning


def hidden(finding):
    return finding.renamed(lambda name, kind: f"<{kind}>")


def test_a_finding_is_its_text_with_a_code_and_a_severity():
    made = warning("unrated", f"Nobody rated {mark('gpt', 'system')}.").in_verdict("caveat", "d")
    for one in (made, pickle.loads(pickle.dumps(made))):
        assert (one, f"{one}") == ("Nobody rated gpt.",) * 2
        assert (one.code, one.severity, one.topic) == ("unrated", Severity.WARNING, "caveat")
        assert hidden(one) == "Nobody rated <system>."


def test_a_name_is_replaced_whole_however_it_is_shown():
    text = "a secret\n" * 9
    made = notice("long", f"It reads {mark_quoted(text, most=12)}.")
    assert made == "It reads 'a secret\\na s...'."
    assert made.renamed(lambda name, kind: "x" if name == text else name) == "It reads 'x'."


def test_a_name_cannot_end_its_own_mark():
    assert hidden(notice("odd", mark("a\ufdd2secret", "item"))) == "<item>"


def test_joined_findings_keep_their_marks():
    first, second = notice("a", mark("x", "rater")), notice("b", "Two.")
    assert (joined(None), joined(None, first).code) == (None, "a")
    assert hidden(joined(first, second)) == "<rater> Two."
