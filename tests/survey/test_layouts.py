"""One simulated survey, dealt into many folders, files and tables, is the same survey each time."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from surveys import loaded

SITES = ["ford", "ridge", "marsh", "Río 3"]
MONTHS = {5: ("2024-05-01", "2024-05-31"), 6: ("2024-06-01", "2024-06-30")}
MAKES = ["", "DCIM/{}RECNX", "{}EK113", "DCIM/{}STLTH", "{}_0503", "{}SYCAM", "DCIM/{}CUDDY"]
# Those that need no table, and those that only a table explains.
PLAIN = [
    "{site}",
    "2024/{site}",
    "{site}/card {visit}",
    "visit_{visit}/{site}",
    "{site}/2024-0{month}-28",
    "{site}_2024-0{month}",
    "{site}/{species}",
    "{species}/{site}",
    "May-June 2024/{site}/check{visit}/{species}",
]
WITH_TABLE = ["{camera}", "{site}/{side}", "{id}", "trip to {site}s/{id}", "{visit}/{camera}"]
ROOTS = ["", "D:/field data/", "/mnt/photos/"]


def pictures():
    """Each camera moves on to the next site in June."""
    dice, rows = random.Random(0), []
    for place, site in enumerate(SITES):
        for visit, month in enumerate(MONTHS, start=1):
            seconds = sorted(dice.sample(range(0, 27 * 86_400, 307), 12))
            for burst, second in enumerate(seconds):
                species, score = dice.choice(["fox", "deer", "boar"]), dice.uniform(0.55, 1)
                rows += [
                    {
                        "site": site,
                        "visit": visit,
                        "month": month,
                        "species": species,
                        "camera": f"cam{(place + visit) % len(SITES)}",
                        "id": f"d{place}{visit}",
                        "side": ["left", "right"][frame % 2],
                        "roll": 100 + burst // 7,
                        "name": f"IMG_{3 * (burst % 7) + frame + 1:04}.JPG",
                        "timestamp": datetime(2024, month, 2) + timedelta(seconds=second + frame),
                        "score": round(score - frame / 100, 3),
                    }
                    for frame in range(dice.randint(1, 3))
                ]
    return rows


PICTURES = pictures()


def table_for(layout, dice):
    rows = pl.DataFrame(PICTURES).select("site", "month", "camera", "id").unique().sort(pl.all())
    rows = rows.with_columns(
        start=pl.col("month").replace_strict({at: dates[0] for at, dates in MONTHS.items()}),
        end=pl.col("month").replace_strict({at: dates[1] for at, dates in MONTHS.items()}),
    ).sample(fraction=1, shuffle=True, seed=dice.randrange(100))
    dates = {"Setup_date": "start", "Retrieval_date": "end"}
    if "camera" in layout:
        return dice.choice(
            [
                rows.select("site", "start", "end", deployment="camera"),
                rows.select(Station="site", Camera="camera", **dates),
            ]
        )
    tables = [rows.select("start", "end", deploymentID="id", locationName="site")]
    if "{id}" not in layout:
        tables += [
            rows.select(Station="site", **dates),
            rows.group_by("site").agg(pl.min("start"), pl.max("end")),
        ]
    return dice.choice(tables)


def dealt(seed, folder):
    dice = random.Random(seed)
    layout = [*PLAIN, *WITH_TABLE][seed % (len(PLAIN) + len(WITH_TABLE))]
    has_table = layout in WITH_TABLE or dice.random() < 0.5
    root, make = dice.choice(ROOTS) if has_table else "", dice.choice(MAKES)
    slash, split = dice.choice("/\\"), dice.choice(["one", "visits", "rerun", "own folders"])
    files = {}
    for row in dice.sample(PICTURES, len(PICTURES)):
        own, rest = (
            layout.format(**row),
            "/".join(filter(None, [make.format(row["roll"]), row["name"]])),
        )
        file = {"visits": f"{row['visit']}.csv", "own folders": f"{own}/scores.csv"}.get(
            split, "a.csv"
        )
        image = rest if split == "own folders" else f"{root}{own}/{rest}"
        scored = image.replace("/", slash), row["timestamp"], row["species"], row["score"]
        files.setdefault(folder / file, []).append(scored)
        if split == "rerun" and dice.random() < 0.9:
            files = {folder / "old.csv": []} | files
            files[folder / "old.csv"].append((*scored[:2], dice.choice(["fox", "deer"]), 0.99))
    for path, rows in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(rows, ["image", "timestamp", "class", "score"], orient="row").write_csv(path)
    table = table_for(layout, dice) if has_table else None
    return loaded(list(files), deployments=table), has_table


def bursts(survey):
    block = survey.blocks[0].load()
    best = block.scores.group_by("sequence_index", "class_index").agg(pl.max("logit").round(6))
    rows = block.sequences.select("site", "start", "n_images", "in_effort")[best["sequence_index"]]
    names = pl.Series(survey.classes).gather(best["class_index"])
    return sorted(rows.with_columns(name=names, logit=best["logit"]).rows())


def trap_days(survey):
    days = (pl.col("end") - pl.col("start")).dt.total_seconds().sum() / 86_400
    return dict(survey.effort.periods.group_by("site").agg(days).rows())


@pytest.fixture(scope="module")
def stated():
    rows = pl.DataFrame(PICTURES).rename({"species": "class"})
    image = pl.int_range(pl.len()).cast(pl.String) + ".jpg"
    return loaded(rows.select("site", "timestamp", "class", "score", image=image))


@pytest.mark.parametrize("seed", range(28))
def test_every_layout_gives_the_same_bursts_sites_and_effort(seed, stated, tmp_path):
    survey, has_table = dealt(seed, tmp_path)
    assert len(bursts(stated)) == 96
    assert bursts(survey) == bursts(stated)
    assert trap_days(survey) == (dict.fromkeys(SITES, 60) if has_table else trap_days(stated))
    assert not [each for each in (*survey.warnings, *survey.effort.notices) if each.doubts]
