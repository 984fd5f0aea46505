"""The one error that users see, and the wording that messages share."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cure:
    """What would put a fault right. The terminal words it as a flag, and the page as a control.

    >>> print(Cure("Say which comes first", option="date_order", choices=("dmy", "mdy")))
    Say which comes first: --date-order dmy or --date-order mdy.
    >>> print(Cure("Label a random sample", command="sample"))
    Label a random sample: `burstcal sample`.
    """

    advice: str  # an imperative in plain words, with no flag, command or full stop
    option: str | None = None  # the keyword that does it
    choices: tuple[str, ...] = ()  # the values that may be meant
    command: str | None = None  # that does it, or that takes the option
    name: str | None = None  # a class's name in question; `choices` are then what it may mean
    otherwise: "Cure | None" = None  # another way, whose advice begins with "Or"

    def __str__(self) -> str:
        return with_cure(self._own_words(), self.otherwise)

    def _own_words(self) -> str:
        words = [f"burstcal {self.command}"] if self.command else []
        words += [f"--{self.option.replace('_', '-')}"] if self.option else []
        if not words:
            return f"{self.advice}."
        if self.name is not None:
            lines = " or ".join(f"`{_cell(self.name)},{_cell(each)}`" for each in self.choices)
            return f"{self.advice}: {words[-1]} a file with the line `from,to` and then {lines}."
        values = self.choices if self.option else ()
        ways = [" ".join([*words, value]) for value in values] or [" ".join(words)]
        return f"{self.advice}: {' or '.join(f'`{w}`' if self.command else w for w in ways)}."


def _cell(text: str) -> str:
    return f'"{text}"' if "," in text else text


class InputError(ValueError):
    """Input that burstcal cannot use. `text` names the cause, and `cure` the next step."""

    def __init__(self, text: str, cure: Cure | None = None, kind: str = "") -> None:
        super().__init__(text, cure, kind)
        self.text, self.cure = text, cure
        self.kind = kind  # for a caller that does more than show it

    def __str__(self) -> str:
        return with_cure(self.text, self.cure)


def with_cure(text: str, cure: Cure | None) -> str:
    """As the terminal says it."""
    return f"{text} {cure}" if cure else text


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Spell a count for a message.

    >>> counted(1, "label"), counted(1200, "class", "classes")
    ('1 label', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """Spell a list for a message.

    >>> listed(["deer", "fox", "hare"], most=2)
    'deer, fox and 1 more'
    """
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
