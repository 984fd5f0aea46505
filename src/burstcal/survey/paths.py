"""Image paths: the site that a folder stands for, and matching one tool's paths to another's."""

import polars as pl

from burstcal.errors import InputError
from burstcal.survey.recordings import SOUND, without_ending

NO_SITE = "unnamed"
# Cameras open a new folder like these whenever one is full.
_ROLL_OVER = r"(?i)(^|/)(DCIM/)?\d{3}(RECNX|EK\d{3}|_BTCF|MEDIA|DSCIM)$"


def file_of(image: pl.Expr) -> pl.Expr:
    """The file that holds an image. A frame or a window is named `file#frame=3` or `file#t=6`."""
    return image.str.replace(r"#(frame|t)=[\d.]+$", "")


def folder_of(image: pl.Expr) -> pl.Expr:
    path = image.str.replace_all("\\", "/", literal=True)
    return path.str.strip_suffix(path.str.split("/").list.last()).str.strip_chars_end("/")


def without_roll_over(folder: pl.Expr) -> pl.Expr:
    return folder.str.replace(_ROLL_OVER, "")


def sites_of(images: pl.Series) -> pl.Series:
    """Each image's folder, with a camera's roll-over folders taken as one."""
    folders = images.to_frame("image").select(folder_of(pl.col("image"))).to_series()
    distinct = folders.unique()
    sites = distinct.str.replace(_ROLL_OVER, "").str.strip_prefix("./").replace(["", "."], NO_SITE)
    return folders.replace_strict(distinct, sites, return_dtype=pl.String)


def name_of(path: pl.Expr) -> pl.Expr:
    """The last part of a path, in the form in which paths are compared."""
    return without_ending(comparable(path).str.extract(r"([^/]*)$"))


def match_paths(wanted: pl.Series, known: pl.Series, *, where: str) -> pl.Series:
    """For each wanted path, the known path that means the same file, or null.

    Slashes and letter case do not count, and the two sides may begin at different root folders.
    """
    known, distinct = known.unique(), wanted.drop_nulls().unique()
    if distinct.is_in(known.implode()).all():
        return wanted
    # Some tables name a recording without its ending.
    bare = distinct.str.contains(SOUND).any() != known.str.contains(SOUND).any()
    sides = _parts(distinct, "wanted", bare), _parts(known, "known", bare)
    found = _longest_shared_ends(*sides)
    if not len(found):
        return wanted.clear(len(wanted))
    found = _believable(found, names_unique=all(_names_unique(side) for side in sides))
    # A known file goes to the path that shares most with it.
    found = found.filter(pl.col("depth") == pl.col("depth").max().over("known"))
    rivalled = pl.col("wanted_parts").n_unique().over("known") > 1
    for row in found.filter((pl.col("matches") > 1) | rivalled).head(1).iter_rows(named=True):
        other = (
            f"{row['known']!r} and {row['last']!r}"
            if row["matches"] > 1
            else (f"{row['known']!r}, but so does another path")
        )
        raise InputError(
            f"{where}: {row['wanted']!r} is ambiguous: it matches {other}. Give paths with "
            "enough of their folders to tell them apart."
        )
    return wanted.replace_strict(
        found["wanted"], found["known"], default=None, return_dtype=pl.String
    )


def comparable(path: pl.Expr) -> pl.Expr:
    return path.str.normalize("NFC").str.to_lowercase().str.replace_all(r"[\\/]+", "/")


def _parts(paths: pl.Series, side: str, bare: bool) -> pl.DataFrame:
    path = without_ending(pl.col(side)) if bare else pl.col(side)
    parts = comparable(path).str.strip_prefix("./").str.strip_prefix("/").str.split("/")
    return paths.sort().to_frame(side).with_columns(parts.alias(f"{side}_parts"))


def _names_unique(side: pl.DataFrame) -> bool:
    return bool(side.to_series(1).list.last().is_unique().all())


def _longest_shared_ends(wanted: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    deepest = min(max(side.to_series(1).list.len(), default=0) for side in (wanted, known))
    found = []
    for depth in range(min(deepest, 64), 0, -1):
        wanted_ends, known_ends = (
            side.filter(pl.nth(1).list.len() >= depth).select(
                pl.all(),
                pl.nth(1).list.tail(depth).list.join("/").alias("end"),
                pl.nth(1).list.head(pl.nth(1).list.len() - depth).list.join("/").alias(root),
            )
            for side, root in ((wanted, "wanted_root"), (known, "known_root"))
        )
        # Where the known side has the very path, longer ones that end alike are no rivals.
        whole = pl.col("known_root") == ""
        ends = (
            known_ends.filter(whole | ~whole.any().over("end"))
            .group_by("end")
            .agg(
                pl.col("known", "known_root").first(), last=pl.col("known").last(), matches=pl.len()
            )
        )
        found.append(wanted_ends.join(ends, on="end").with_columns(depth=depth))
        wanted = wanted.join(found[-1], on="wanted", how="anti")
        if not len(wanted):
            break
    return pl.concat(found).sort("wanted") if found else pl.DataFrame()


def _believable(found: pl.DataFrame, *, names_unique: bool) -> pl.DataFrame:
    """Cameras reuse file names, so `B/1.jpg` is `A/1.jpg` only if B stands for A throughout."""
    roots = pl.struct("wanted_root", "known_root")
    pairs = found.group_by("wanted_root", "known_root").agg(pl.col("depth").max(), pl.len())
    usual = pairs.sort("depth", "len", "wanted_root", "known_root").row(-1, named=True)
    del usual["depth"], usual["len"]
    names_alone = found["depth"].max() == 1
    if names_alone and (names_unique or (found["matches"] > 1).any()):
        return found
    inside = (pl.col("wanted_root") == "") | (pl.col("known_root") == "")
    return found.filter(inside | (roots == pl.lit(usual)))
