"""What every analysis returns."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Tables:
    """Tidy tables by name, with the notes that their reader needs."""

    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __or__(self, other: "Tables") -> "Tables":
        return Tables(self.frames | other.frames, self.notes + other.notes)
