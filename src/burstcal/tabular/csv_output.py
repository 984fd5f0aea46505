"""Writing CSV in which users' text stays text."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

# A spreadsheet runs a cell that begins so. An apostrophe in front stops that, and text that
# already begins with apostrophes gets one more, so that reading can undo it exactly.
_FORMULA = r"'*[=+\-@\t\r]"
# Paths that read as a formula, or could call a program. They get a space, which Timelapse trims.
_RUNNABLE = r"^([=+]|[\-@\t\r](?s:.*)[(|!])"
TIME_LAYOUT = "%Y-%m-%dT%H:%M:%S"


def write_csv(
    table: pl.DataFrame | pl.LazyFrame,
    path: Path,
    *,
    for_excel: bool = False,
    null_value: str = "",
    time_layout: str = TIME_LAYOUT,
    line_end: str = "\n",
    paths: Collection[str] = (),
) -> None:
    """Write a table; `for_excel` adds the mark without which Excel garbles accents.

    The columns in `paths` are for a program that looks files up, so they get no apostrophe.
    """
    titles = table.collect_schema().names()
    safe_titles = pl.DataFrame({"title": titles}).select(_escaped(pl.col("title"))).to_series()
    text = pl.selectors.string() | pl.selectors.enum() | pl.selectors.categorical()
    verbatim = pl.selectors.by_name(*paths, require_all=False)
    safe = table.lazy().with_columns(
        _escaped((text - verbatim).cast(pl.String)).name.keep(),
        (text & verbatim).cast(pl.String).str.replace(_RUNNABLE, " $0"),
    )
    with path.open("wb") as file:
        safe.rename(dict(zip(titles, safe_titles, strict=True))).sink_csv(
            file,
            include_bom=for_excel,
            null_value=null_value,
            datetime_format=time_layout,
            line_terminator=line_end,
        )


def _escaped(text: pl.Expr) -> pl.Expr:
    return text.map_batches(_with_apostrophes, pl.String, is_elementwise=True)


def _with_apostrophes(text: pl.Series) -> pl.Series:
    # Every such sign sorts before the letters, and that is quick to see.
    if not (text < "A").any():
        return text
    runs = text.str.contains(f"^{_FORMULA}")
    return ("'" + text).zip_with(runs, text).alias(text.name) if runs.any() else text


def unescaped(text: pl.Series) -> pl.Series:
    if not text.str.starts_with("'").any():
        return text
    return text.str.replace(f"^'({_FORMULA})", "$1")
