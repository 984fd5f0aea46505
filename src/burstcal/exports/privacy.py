"""What an export keeps to itself: people, and the species that the user hides."""

from dataclasses import dataclass

import polars as pl

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.exports.records import pairs_of
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.results.fitted import Basis
from burstcal.survey.names import CANNOT_TELL

# To show a person is far worse than to lose a burst of animals, so a small chance is enough.
MAY_HOLD_FROM = 0.1
# Where few answers bear on a class the model can be too sure, so until a person has looked, a
# score that the classifier's own viewers would show counts too.
SCORE_FROM = 0.2


@dataclass(frozen=True)
class Privacy:
    shown: list[str]  # the classes to export
    hidden: list[str]
    sequences: pl.Series  # that may hold a hidden class

    def covers(self) -> pl.Expr:
        return pl.col("sequence").is_in(self.sequences.implode())

    def left_out(self, among: pl.DataFrame) -> list[str]:
        """In words, for an export that leaves out such sequences whole."""
        count = among.filter(self.covers())["sequence"].n_unique()
        text = f"Left out {counted(count, 'burst')} that may hold {listed(self.hidden)}."
        return [text] if self.hidden else []


def privacy_of(request: ExportRequest, *, people: bool = True) -> Privacy:
    """Without `people`, as for the user's own working files, only what the user hides."""
    asked = request.options
    wanted, hidden = request.named(asked.species), request.named(asked.hide)
    if people and not asked.keep_people:
        hidden += [name for name in _people(request) if name not in wanted]
    hidden = list(dict.fromkeys(hidden))
    if not (shown := [name for name in wanted or request.classes if name not in hidden]):
        raise InputError(
            f"Nothing is left to export without {listed(hidden)}.",
            Cure("Hide less", option="hide" if asked.hide else "keep_people"),
        )
    return Privacy(shown, hidden, _may_hold(request, hidden))


def handed_on(request: ExportRequest, privacy: Privacy, among: pl.DataFrame) -> list[str]:
    """What to say of people and hidden species in an export that others will get."""
    lines = privacy.left_out(among)
    if not request.options.keep_people and not _people(request):
        lines.append("The classifier has no class for people, so any pictures of them are in it.")
    elif privacy.hidden:
        lines.append("One that the classifier missed altogether is still in it.")
    return [" ".join(lines)] if lines else []


def _people(request: ExportRequest) -> list[str]:
    return [name for name in request.classes if request.fieldwork.taxa.of(name).kind == "person"]


def _may_hold(request: ExportRequest, names: list[str]) -> pl.Series:
    if not names:
        return pl.Series("sequence", [], pl.String)
    labels = request.table("labels_used")
    looked_at = labels.filter(pl.col("class") != CANNOT_TELL)["sequence"]
    unseen = ~pl.col("sequence").is_in(looked_at.implode())
    pairs = pl.concat(pairs_of(request, name) for name in names).filter(
        pl.col("named")
        | (pl.col("probability") >= MAY_HOLD_FROM)
        | (unseen & (pl.col("score") >= SCORE_FROM))
    )
    if blind := [name for name in names if request.fitted.basis(name) == Basis.SEEN]:
        text = (
            f"The classifier never scores {listed(blind)}, so only the bursts in which a person "
            "saw it can be kept back. Others may remain."
        )
        request.warnings.append(Notice("cannot-hide", text))
    unread = request.fitted.table.filter("failed", unseen)
    return pl.concat([pairs["sequence"], unread["sequence"]]).unique()
