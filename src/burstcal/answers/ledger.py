"""The ledger: all that people have established about a survey's sequences, round by round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.answers.design import favoured_in
from burstcal.answers.looks import COUNTS, LOOKS
from burstcal.answers.rounds import TEACHING, Origin, Round
from burstcal.answers.sample import Sample
from burstcal.answers.weights import sample_weights
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.block import Block
from burstcal.survey.classes import is_species
from burstcal.survey.names import CANNOT_TELL, EMPTY

FEWEST_LABELS = 2
_PROVENANCE = pl.Schema(
    {"sequence": str, "origin": str, "round": int, "weight": float, "design": str, "order": int}
    | {"batch": int}
)


@dataclass(frozen=True)
class Ledger:
    """Where a method takes a `block`, that holds the labelled sequences with their scores."""

    classes: tuple[str, ...]  # those that get a probability
    unscored: tuple[str, ...]  # those that people found and the classifier never scores
    rounds: tuple[Round, ...]
    # sequence; `complete` where every class that is not in `pairs` is absent; `not_empty`, null
    # where unknown; `unsure` where a person cannot tell which; `closed` where every class is absent
    # that neither `pairs` has nor a vague label may mean
    answers: pl.DataFrame
    pairs: pl.DataFrame  # sequence, class, present
    frames: pl.DataFrame  # sequence, image, class: what single images show; `empty` for nothing
    vague: pl.DataFrame  # sequence, class: a name in `meanings`
    meanings: Mapping[str, tuple[str, ...]]  # the classes that each vague name may mean
    unsampled: int = 0  # sequences of new cards that no random label stands for yet
    # Every look, in the order given. The tables above have those that agree with the ruling one.
    looks: pl.DataFrame = field(default_factory=LOOKS.to_frame)
    counts: pl.DataFrame = field(default_factory=COUNTS.to_frame)

    @classmethod
    def blank(cls, classes: Sequence[str]) -> "Ledger":
        flags = dict.fromkeys(["complete", "not_empty", "unsure", "closed"], bool)
        return cls(
            tuple(classes),
            (),
            (),
            pl.DataFrame(schema={"sequence": str, **flags}),
            pl.DataFrame(schema={"sequence": str, "class": str, "present": bool}),
            pl.DataFrame(schema={"sequence": str, "image": str, "class": str}),
            pl.DataFrame(schema={"sequence": str, "class": str}),
            {},
        )

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.classes, *self.unscored)

    @cached_property
    def numbered_pairs(self) -> pl.DataFrame:
        """sequence, column (the class's place in `names`), present."""
        column = pl.col("class").replace_strict(
            self.names, range(len(self.names)), default=None, return_dtype=pl.Int64
        )
        pairs = self.pairs.select("sequence", column=column, present="present")
        return pairs.drop_nulls("column").sort("sequence", "column")

    @cached_property
    def provenance(self) -> pl.DataFrame:
        """For each sequence, the round that takes precedence."""
        rows = pl.concat([_PROVENANCE.to_frame(), *(each.provenance() for each in self.rounds)])
        return rows.unique("sequence", keep="first", maintain_order=True)

    def rounds_from(self, origin: Origin) -> list[Round]:
        return [each for each in self.rounds if each.origin == origin]

    def count(self, origin: Origin) -> int:
        return int((self.provenance["origin"] == origin.value).sum())

    def random_sample(self, block: Block, population: int) -> Sample | None:
        """The labels that may check a model, with their weights. None where they are too few."""
        weights = sample_weights(self.rounds, block, self.settled(block), self.classes, population)
        if (weights > 0).sum() < FEWEST_LABELS:
            return None
        sample = self.as_sample(block.take(weights > 0), weights[weights > 0])
        rounds = self.rounds_from(Origin.SAMPLE)
        uneven = any(each.brings_weights or each.frame is not None for each in rounds)
        return replace(sample, chosen_by_scores=not uneven)

    def drawn_weights(self, block: Block, population: int) -> Floats:
        """As the random sample has them if every answer counts, also those that settle nothing."""
        return sample_weights(self.rounds, block, _readable(block), self.classes, population)

    def settled(self, block: Block) -> Flags:
        """Where a fit can take every class that was not found as absent.

        That goes for a vague label too, if it names its classes and none of them is likely.
        """
        ids, n_species = block.sequences["sequence"], sum(map(is_species, self.classes))
        settled = ids.is_in(self.answers.filter("closed")["sequence"].implode()).to_numpy(
            writable=True
        )
        for (name,), rows in self.vague.group_by("class"):
            columns = [self._columns[each] for each in self.meanings[str(name)]]
            likely = favoured_in(block, columns) | (len(columns) >= n_species)
            settled &= ~(ids.is_in(rows["sequence"].implode()).to_numpy() & likely)
        return np.asarray(settled & _readable(block))

    def may_hold(self, pairs: pl.DataFrame) -> pl.Series:
        """For rows of `sequence` and `column`, whether a vague label may mean that class there."""
        meant = pl.DataFrame(
            [(name, self._columns[each]) for name, all_ in self.meanings.items() for each in all_],
            {"class": str, "column": int},
            orient="row",
        )
        rows = pairs.select("sequence", "column").with_row_index()
        found = rows.join(self.vague, "sequence").join(meant, ["class", "column"])
        return rows["index"].is_in(found["index"].implode())

    @property
    def queued(self) -> pl.Series:
        """The sequences that only a model asked for: aimed at, or in a review queue."""
        return self.provenance.filter(pl.col("origin").is_in(TEACHING))["sequence"]

    def batches_of(self, sequences: pl.Series) -> Floats:
        """When each was asked. Without a batch, an aimed one comes last and any other first."""
        unknown = pl.when(origin=Origin.AIMED.value).then(np.inf).otherwise(-np.inf)
        rows = self.provenance.select("sequence", pl.coalesce("batch", unknown))
        return sequences.replace_strict(*rows, default=-np.inf).to_numpy()

    def with_queues_split(self, earlier: pl.Series, number: int) -> "Ledger":
        """Those of `queued` other than the `earlier` ones become part of round `number`."""
        known = pl.col("sequence").is_in(earlier.implode())
        rounds: list[Round] = []
        for origin in Origin:
            own = self.rounds_from(origin)
            if own and origin in TEACHING:
                rows = pl.concat(each.rows for each in own).unique("sequence", keep="first")
                parts = ((None, rows.filter(known)), (number, rows.filter(~known)))
                own = [Round(origin, n, None, part.sort("sequence")) for n, part in parts]
            rounds += filter(len, own)
        return replace(self, rounds=tuple(rounds))

    def before(self, number: int, size: int | None) -> "Ledger":
        """As it stood before round `number`, when its sheets had `size` answers, if known."""
        rounds = [r for r in self.rounds if r.origin == Origin.AUDIT or (r.number or 1) < number]
        sheets = [r for r in rounds if r.origin == Origin.SAMPLE and r.design]
        if sheets and size is not None and (later := sum(map(len, sheets)) - size) > 0:
            last = sheets[-1]
            cut = replace(last, rows=last.rows.sort("order").head(-later))
            rounds = [cut if r is last else r for r in rounds if r is not last or len(cut)]
        return replace(self, rounds=tuple(rounds))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.classes)}

    def as_sample(self, block: Block, weights: Floats | None = None) -> Sample:
        """Every sequence of `block`. A class that nobody found there counts as absent."""
        rows = block.sequences.select("sequence").with_row_index()
        not_empty = rows.join(self.answers, "sequence", maintain_order="left")["not_empty"]
        columns = pl.DataFrame({"class": list(self.classes)}).with_row_index("class_index")
        found = self.pairs.filter("present").join(rows, "sequence").join(columns, "class")
        truth = np.zeros((len(rows), len(self.classes)), dtype=bool)
        truth[found["index"].to_numpy(), found["class_index"].to_numpy()] = True
        images = block.images.with_row_index("image_index").filter(~pl.col("failed"))
        frames = self.frames.join(images, ["sequence", "image"]).join(columns, "class", how="left")
        return Sample(
            block,
            truth,
            not_empty.fill_null(False).to_numpy(),
            np.ones(len(rows)) if weights is None else weights,
            frames.select("image_index", "class_index").sort(pl.all()),
        )

    def as_table(self) -> pl.DataFrame:
        """A plain label table. "Cannot tell" keeps a partial label from reading as a whole one."""
        closed = pl.col("closed")
        name = pl.when(closed).then(pl.lit(EMPTY)).otherwise(pl.lit(CANNOT_TELL)).alias("class")
        others = self.answers.filter(~closed | ~pl.col("not_empty")).select("sequence", name)
        rows = pl.concat([self.pairs, pl.concat([self.vague, others]).with_columns(present=True)])
        # A sequence that two sheets drew stays in both, so that each reads back whole.
        of_sheets = [each.provenance() for each in self.rounds if each.design is not None]
        origins = pl.concat([self.provenance, *of_sheets]).unique(maintain_order=True)
        rows = rows.join(origins, "sequence").sort("sequence", "class", "round", "origin")
        rows = rows if rows["batch"].count() else rows.drop("batch")
        rows = rows.join(self.counts, ["sequence", "class"], "left", maintain_order="left")
        return rows.join(_looks_as_cells(self.looks), "sequence", "left", maintain_order="left")


def _looks_as_cells(looks: pl.DataFrame) -> pl.DataFrame:
    """Who gave the ruling look and how. Where that does not say all, `looks` lists every one."""
    each = pl.struct("labeller", "manner", "classes", "guess", "chance").struct.json_encode()
    is_plain = (pl.len() == 1) & pl.col("guess").is_null().all()
    return looks.group_by("sequence").agg(
        pl.col("labeller", "manner").filter("rules").first().replace("", None),
        looks=pl.when(~is_plain).then("[" + each.str.join(",") + "]"),
    )


def _readable(block: Block) -> Flags:
    return (block.sequences["n_failed"] < block.sequences["n_images"]).to_numpy()
