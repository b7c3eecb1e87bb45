"""The leader beside one rater, what more data would bring, and what to do next."""

from collections.abc import Iterator

from metaeval.analyses.agreement.leaderboard import Entry, Leaderboard
from metaeval.analyses.agreement.raters import RATERS, label_in_ceilings
from metaeval.analyses.legacy import Statement
from metaeval.analyses.verdict.choice import level_with_leader
from metaeval.analyses.verdict.evidence import WEAK, Evidence, strength, title
from metaeval.wording import verdict as say

# A plan that needs more than this many times the items is not worth a number.
_OUT_OF_REACH = 20


def ceiling(evidence: Evidence, board: Leaderboard) -> Iterator[Statement]:
    if both := _rater_and_leader(evidence, board):
        one, ours = both
        side = int(ours.low > one.high) - int(ours.high < one.low)
        figures = ours.estimate, one.estimate, title(board)
        note = say.ceiling(board.leader, *figures, evidence.model_labelled, side)
        yield Statement("ceiling", note, board.leader)


def on_the_recommended(evidence: Evidence, board: Leaderboard) -> Iterator[Statement]:
    leader, tables = board.leader, evidence.tables
    winners = tables["winners"].loc[tables["winners"]["level"] != "system", "metric"]
    # A choice among metrics that cannot be told apart anyway is no news.
    if others := [metric for metric in winners.unique() if board.beats(leader, metric)]:
        leads = int((winners == leader).sum())
        yield Statement("winners", say.other_winners(leader, leads, len(winners), others), leader)
    gaps = tables["gaps"][tables["gaps"]["metric"] == leader]
    if gaps["widest_agreement"].notna().any():
        steps = gaps[["agreement", "gap", "share_of_pairs"]].to_numpy().tolist()
        yield Statement("planning", say.gap_needed(leader, steps, evidence.raters), leader)
    for plan in tables["plans"][tables["plans"]["more_items"] > 0].to_dict("records"):
        hopeless = plan["items_needed"] > _OUT_OF_REACH * plan["items"]
        note = say.items_to_separate(leader, plan["metric_b"], int(plan["more_items"]), hopeless)
        yield Statement("planning", note, leader)


def combination(evidence: Evidence) -> Iterator[Statement]:
    table = evidence.tables["combinations"]
    for row in table[table["better"]].to_dict("records"):
        figures = row["coefficient"] == "pearson", row["estimate"], row["best_estimate"]
        yield Statement("planning", say.combination_is_better(row["combination"], *figures))


def next_step(evidence: Evidence, choice: Statement, board: Leaderboard) -> Statement:
    """What follows from the decision on the headline."""
    fields = choice.note.fields
    match choice.note.code:
        case "recommended":
            note = say.read_the_examples(choice.metric, bool(level_with_leader(board)))
        case "withheld" | "as_it_stands":
            note = say.settle_and_run_again()
        case "too_few":
            note = say.rate_more(fields["fewest"], fields["unit"])
        case "systems_too_alike":
            note = say.tell_systems_apart()
        case "only_the_baseline":
            note = say.add_metrics()
        case "nothing_measured":
            note = say.check_the_input()
        case _:
            both = _rater_and_leader(evidence, board)
            noisy = both and strength(board, board.leader, both[0].high) < WEAK["outputs"]
            note = say.improve_the_ratings() if noisy else say.try_other_metrics(choice.topic)
    return Statement("next", note)


def _rater_and_leader(evidence: Evidence, board: Leaderboard) -> tuple[Entry, Entry] | None:
    """One rater and the leader, each against the other raters."""
    table = evidence.tables["ceilings"]
    cell = table[(table["level"] == board.level) & (table["coefficient"] == board.coefficient)]
    rows = [cell[cell["metric"] == name] for name in (RATERS, label_in_ceilings(board.leader))]
    if any(row.empty or row["low"].isna().any() for row in rows):
        return None
    one, ours = (Entry(*row[["estimate", "n", "low", "high"]].iloc[0].tolist()) for row in rows)
    return one, ours
