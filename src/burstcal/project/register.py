"""Each sequence's permanent number and stratum, which outlast new cards, reruns and regrouping.

A stratum is the sequences that the project first saw together: those of new cards, or those that
another gap has formed. Its members are numbered in their fixed random order.
"""

import hashlib
from contextlib import suppress

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.project.cache import Cached
from burstcal.stats.arrays import uniform_keys
from burstcal.stored.ledger_file import LedgerFile
from burstcal.survey.paths import file_of, folder_of, match_paths, name_of
from burstcal.survey.recordings import SOUND
from burstcal.tabular.publishing import publish_file

_FACTS = ("sequence", "site", "start", "first_image", "n_images")
# A corrected clock moves many sequences by one amount. A card that reuses file names does not.
_FEWEST_MOVED_ALIKE = 3


def registered(cached: Cached, ledger: LedgerFile, seed: int) -> pl.DataFrame:
    """sequence, number, stratum and `usable`, by number. The caller holds the project's lock."""
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet((cached.folder / _name(ledger)).read_bytes())
    usable = pl.col("n_failed") < pl.col("n_images")
    sequences = cached.survey.sequences.select(*_FACTS, "time_lapse", usable=usable).collect()
    known = _known(sequences, ledger)
    if len(new := sequences.join(known, "sequence", how="anti")):
        taken = sum(len(members) for _, members in ledger.members())
        order = np.argsort(uniform_keys(new["sequence"], f"project {seed}"))
        members = new.select(_FACTS).with_columns(number=taken + 1 + np.argsort(order))
        ledger.add_stratum(members, {"seed": seed, "digest": _digest(members)})
        stratum = ledger.read().of_kind("sequences")["step"][-1]
        known = pl.concat([known, members.select("sequence", "number", stratum=_as_int(stratum))])
    table = known.join(sequences.select("sequence", "usable"), "sequence").sort("number")
    with suppress(InputError), publish_file(cached.folder / _name(ledger)) as draft:
        table.write_parquet(draft, compression="lz4")
    return table


def _as_int(value: int) -> pl.Expr:
    return pl.lit(value, pl.Int64)


def _name(ledger: LedgerFile) -> str:
    facts = ledger.read().of_kind("sequences").select("step", "facts").write_csv()
    return f"register-{hashlib.sha256(facts.encode()).hexdigest()[:16]}.parquet"


def _digest(members: pl.DataFrame) -> str:
    return hashlib.sha256(members.select("number", "sequence").write_csv().encode()).hexdigest()


def _known(sequences: pl.DataFrame, ledger: LedgerFile) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={"sequence": str, "number": int, "stratum": int})]
    for stratum, members in ledger.members():
        for pair_up in (_by_id, _by_name, _by_folder, _by_path):
            if len(sequences) and len(members):
                found = _believed(pair_up(members, sequences))
                parts.append(
                    found.select(sequence="now", number="number", stratum=_as_int(stratum))
                )
                sequences = sequences.join(parts[-1], "sequence", how="anti")
                members = members.join(parts[-1], "number", how="anti")
    return pl.concat(parts)


def _by_id(members: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    now = sequences.with_columns(now="sequence")
    return members.join(now, ["sequence", "first_image", "n_images"], suffix="_now")


def _by_name(members: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    """A file's name and its time outlast any folder, unless cameras share a schedule."""
    name = name_of(pl.col("first_image")).alias("name")
    triggered = ~pl.col("time_lapse") & ~file_of(pl.col("first_image")).str.contains(SOUND)
    now = sequences.filter(triggered).select(
        name, "start", "n_images", now="sequence", start_now="start"
    )
    return members.with_columns(name).join(now, ["name", "start", "n_images"])


def _by_folder(members: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    """With no times: a folder that is gone, and one new one with the same bursts of files."""
    name, folder = pl.col("name"), pl.col("folder")
    old, new = (
        side.with_columns(
            name=name_of(pl.col("first_image")), folder=folder_of(pl.col("first_image"))
        )
        .with_columns(
            files=(pl.struct(name, "start", "n_images").hash() // 2**24).sum().over(folder)
        )
        .filter(folder.n_unique().over("files") == 1)
        for side in (members, sequences)
    )
    pairs = old.join(new.rename({"sequence": "now"}), ["files", "name", "start"], nulls_equal=True)
    # Cameras count from 1 alike, so bare counters agree by chance unless their bursts vary too.
    telling = pl.col("n_images").n_unique().over("files") > 2
    telling |= pl.col("sequence") == pl.col("now")
    return pairs.filter(telling).with_columns(start_now="start")


def _by_path(members: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    """A rerun may spell the paths from another folder, and a corrected clock changes the ids."""
    with suppress(InputError):
        paths = match_paths(members["first_image"], sequences["first_image"], where="")
        members = members.with_columns(first_image=paths)
    pairs = members.join(
        sequences.rename({"sequence": "now"}), ["first_image", "n_images"], suffix="_now"
    )
    # Where images have bare names, only the site and the time tell them apart.
    site_is_gone = ~pl.col("site").is_in(sequences["site"].unique().implode())
    same_time = pl.col("start") == pl.col("start_now")
    return pairs.filter((pl.col("site") == pl.col("site_now")) | site_is_gone | same_time)


def _believed(pairs: pl.DataFrame) -> pl.DataFrame:
    moved = (pl.col("start_now") - pl.col("start")).dt.total_seconds().fill_null(0)
    alike = pl.len().over("site", "moved") >= _FEWEST_MOVED_ALIKE
    pairs = pairs.with_columns(moved=moved).filter((pl.col("moved") == 0) | alike)
    return pairs.filter(pl.col("now").is_unique() & pl.col("number").is_unique())
