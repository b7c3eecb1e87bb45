"""Sets in which human translations stand among the systems."""

from collections.abc import Sequence

from metaeval.data import column_names
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import reading


def choose_references(
    wanted: Sequence[str], human: Sequence[str], everyone: Sequence[str], place: str
) -> tuple[list[str], list[str]]:
    """The translations that serve as references, and the notes that say so."""
    chosen = [column_names.require(name, everyone, place, "translation") for name in wanted]
    if not chosen and len(human) > 1:
        # The choice can change the sign of a correlation, so it is the user's.
        raise InputError(
            f"{place} has several human translations: {some(human)}. Choose one or more as the "
            "references with --reference."
        )
    chosen = chosen or list(human)
    if not chosen:
        return [], [reading.no_reference_translation(place)]
    return chosen, [reading.references_chosen(chosen, list(dict.fromkeys([*chosen, *human])))]
