"""Sound files and their windows. A recording is a sequence, and each scored window an image."""

import re

import polars as pl

WINDOW_SECONDS = 3.0
# The endings that BirdNET reads.
SOUND = r"(?i)\.(wav|flac|mp3|ogg|opus|m4a|wma|aiff?|aac)$"


def is_sound(name: str) -> bool:
    """Or a name with no ending, as a table with no column of paths gives its recording."""
    return bool(re.search(SOUND, name)) or not re.search(r"\.[a-zA-Z]\w{2,3}$", name)


def without_ending(path: pl.Expr) -> pl.Expr:
    return path.str.replace(SOUND, "")


def as_recordings(rows: pl.DataFrame, sequences: pl.LazyFrame) -> pl.Series:
    """Spell each label's id as the one recording that it means, if the survey has no such sequence.

    People name a recording with fewer or more of its folders, and with or without its ending.
    """
    ids = _spelled_out(rows["sequence"], sequences)
    # Early sheets name a silent recording by its bare name, which one with sound may share.
    is_silent = (rows["first_image"] == ids + "#t=0").fill_null(False)
    if not is_silent.any():
        return ids
    silent = sequences.filter(pl.col("first_image").str.ends_with("#t=0"), n_images=1)
    return _spelled_out(ids, silent).zip_with(is_silent & ~_known(ids, sequences), ids)


def _known(ids: pl.Series, sequences: pl.LazyFrame) -> pl.Series:
    found = sequences.select("sequence").filter(pl.col("sequence").is_in(ids.implode())).collect()
    return ids.is_in(found["sequence"].implode())


def _spelled_out(ids: pl.Series, sequences: pl.LazyFrame) -> pl.Series:
    given, ours = pl.col("given"), pl.col("sequence")
    wanted = ids.filter(~_known(ids, sequences)).drop_nulls().unique().to_frame("given")
    if not len(wanted):
        return ids

    def compared(path: pl.Expr) -> pl.Expr:
        return "/" + without_ending(path).str.to_lowercase().str.replace_all(r"[\\/]+", "/")

    def named(table: pl.LazyFrame, path: pl.Expr) -> pl.LazyFrame:
        return table.select(path, name=compared(path).str.extract("([^/]*)$"))

    found = (
        named(wanted.lazy(), given)
        .join(named(sequences, ours), "name")
        .filter(given.str.contains(SOUND) | ours.str.contains(SOUND))
        .filter(
            compared(given).str.ends_with(compared(ours))
            | compared(ours).str.ends_with(compared(given))
        )
        .filter(given.is_unique())
        .collect()
    )
    return ids.replace(found["given"], found["sequence"])
