import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metaeval.text.replies import Grade, number_in, read_reply
from tests.data.test_grades import judged

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize("kind", ["grade", "pass", "vote"])
@pytest.mark.parametrize("name", ["replies.jsonl", "harder_replies.jsonl"])
def test_no_reply_is_misread_and_the_common_forms_are_read(name, kind):
    """The answers are model-labelled."""
    cases = pd.DataFrame(map(json.loads, (CASES / name).read_text("utf-8").splitlines()))
    cases = cases[cases["kind"] == kind]
    # A column in which most replies fail is refused, so as many plain ones follow.
    plain = {"grade": list("12345"), "pass": ["yes", "no"], "vote": ["A", "B"]}[kind]
    replies = [*cases["reply"], *plain * len(cases)]
    data = {"item": range(len(replies)), "judge": replies}
    if kind == "vote":
        data |= {"response_a": "a", "response_b": "b", "winner": np.resize(plain, len(replies))}
    else:
        data |= {"rating": np.resize(plain, len(replies))}
    found = judged(data).scores["judge"].to_numpy()
    found = found[:: 2 if kind == "vote" else 1][: len(cases)]
    answers = cases["answer"].map(lambda x: {"A": 1, "tie": 0.5, "B": 0}.get(x, x)).astype(float)
    may_fail = np.isnan(found) & ~cases["must_read"]
    assert cases.loc[(found != answers) & ~may_fail, "reply"].tolist() == []


@pytest.mark.parametrize(
    "reply",
    [
        *("4", "4.", "4/5", "4 out of 5", "**4**", "Score: 4", "**Rating:** 4/5", "[[4]]"),
        *("[RESULT] 4", "4 - it covers 2 of 3 points", "4 (good)", "4/5. Two errors remain."),
        '{"score": 4, "reason": "Score: 2 would be harsh"}',
        '```json\n{"grade": "4"}\n```',
        'Here it is: {"rating": 4, "why": "3 errors"}',
        "tensor(4., device='cuda:0', grad_fn=<MeanBackward0>)",
        "1. It is fluent.\n2. It has 3 errors.\n\nRating: [[4]]",
        "On a scale of 1 to 5, I would rate this summary a 4 out of 5.",
        "It names 2 of the 3 facts. Score (1-5): 4 because one is missing",
        "<think>Score: 2? No.</think><score>4</score>",
        "It has 2 errors.\n\n4",
        "4\n\nIt has 2 errors.",
        "Score: 4\nFinal score: 4/5",
        "Feedback: 3 claims are right. [RESULT] 4",
        *("$\\boxed{4}$", "I would rate this a 4.", "Score:\n4", "Final score\n4", "4 (out of 5)"),
        "It could be Score: 2.</think>\nScore: 4",
        'The rubric says "Score: 5 - flawless". It is not, so I give it a 4.',
        "Reference answer: 12. Max score: 5. Confidence score: 0.9\nScore: 4",
    ],
)
def test_a_stated_grade_is_found(reply):
    assert read_reply(reply).value == 4


@pytest.mark.parametrize(
    "reply",
    [
        *("", "I cannot grade this", "It has 3 errors.", "Score: 3-4", "Score: 3 or 4", "7/5"),
        *("Score: 4,5", "Score: 3. On reflection, [[4]]", "Score: 4/5\nScore: 4/10", "1e999"),
        *("429 - Too Many Requests", "Error: 500", "1. The summary is fluent", "3 - 4"),
        *("It covers 2/3 of the facts", "1 - fluent\n2 - but long", "<think>Score: 4"),
        *('{"score": 4, "rating": 2}', '{"score": 4, "score": 2}', '{"score": true}'),
        *('{"errors": 4}', "A score of 5 would need more.", "The number of errors is:\n2"),
        *("I would not give it a 5/5", "Subscore: 2"),
        *("Score: N/A\nScore: 5 - perfect", "Use the format [[5]]. I cannot rate this."),
        *("Initial score: 2. It is better than that.", "Score: 4\nActually, on reflection, 3."),
        *("Score: 3, maybe 4", "Score: 4 (accuracy), 2 (style)", "Score: 1, 2, 3, 4 or 5"),
        *("I would give it 5/5 if it were fluent", "I'd give it less than 3/5", "Score: 3*2"),
        *("Score:\n1. Grammar is good", "2-sentence summaries are fine", "Errors found\n2"),
        *("The correct answer: 4. The student said 5.", "Maybe Score: 2.</think>It is fine."),
    ],
)
def test_a_reply_with_two_readings_or_none_has_no_grade(reply):
    assert read_reply(reply) is None


def test_a_dimension_labels_its_own_grade():
    for reply in ("Fluency: 4\nCoherence: 2", '{"coherence": 2, "Fluency": 4}'):
        assert read_reply(reply, names=["fluency"]) == Grade(4)


def test_a_dimensions_own_grade_comes_before_the_overall_one():
    for reply in ("Fluency: 4\nOverall: 2", '{"fluency": {"score": 4}, "overall_score": 2}'):
        assert read_reply(reply, names=["fluency"]) == Grade(4)
    assert read_reply("Overall: 2", names=["fluency"], others=["overall"]) is None


def test_another_dimensions_grade_is_passed_over():
    words = {"names": ["fluency"], "others": ["Coherence"]}
    for reply in ("Coherence score: 2", "## Coherence\nScore: 2", "Coherence: [[2]]"):
        assert read_reply(reply, **words) is None
    assert read_reply("The coherence is 2. The fluency score is 4.", **words) == Grade(4)
    assert read_reply("Coherence score: 2\nFluency score: 4", **words) == Grade(4)


@pytest.mark.parametrize("reply", ["4/10", "Score: 4 (out of 10)", "Score (1-10): 4"])
def test_a_grade_keeps_the_top_of_its_scale(reply):
    assert read_reply(reply) == Grade(4, 10)


@pytest.mark.parametrize(
    "reply",
    [
        *("Some say A is better, but B wins.", "At first glance, A is better. B is right."),
        *("In terms of style, A is better.", "Winner: A (style), B (facts)"),
        *("A - wrong. B - right.", "Verdict: correct (partly)", "The correct answer: B."),
    ],
)
def test_a_hedged_vote_or_word_is_no_result(reply):
    known = {"A": Grade(1), "B": Grade(-1), "correct": Grade(3), "partly correct": Grade(2)}
    assert read_reply(reply, known.get) is None


def test_a_pattern_replaces_the_known_forms_and_still_never_guesses():
    assert read_reply("Score: 1, stars=4", number_in, r"stars=(\d)") == Grade(4)
    assert read_reply("stars=3 or stars=4", number_in, r"stars=(\d)") is None
    assert read_reply("4", number_in, r"stars=(\d)") is None
