"""No command loses an answer, and every option takes effect or says why not. Simulated surveys."""

import shutil
import subprocess
import sys

import polars as pl
import pytest
from projects import correct, label, said, standing

import burstcal
from burstcal import InputError
from burstcal.project.folder import open_project
from burstcal.project.merging import merges_of, rename_class, restore_class
from burstcal.stored.sheet import read_sheet
from burstcal.tabular.source import Source


@pytest.fixture(scope="module")
def worked_on(survey, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    shutil.copy(survey.scores_path, home / "scores.csv")
    burstcal.start(home / "scores.csv", home / "park")
    burstcal.sample(home / "park", 120, home / "first.csv", aim="random")
    survey.filled(home / "first.csv").write_csv(home / "first.csv")
    burstcal.add(home / "park", labels=home / "first.csv")
    burstcal.run(home / "park")
    return home


@pytest.fixture
def park(worked_on, tmp_path):
    """A copy, so every path that it remembers is of another place."""
    return shutil.copytree(worked_on, tmp_path / "home") / "park"


def sheet_file(park, survey, name, n=40):
    path = park.parent / name
    burstcal.sample(park, n, path, aim="random")
    survey.filled(path).write_csv(path)
    return path


@pytest.mark.parametrize("to", ["camtrapr", "answers"])
def test_no_export_writes_over_answers_an_input_or_a_projects_file(park, survey, to):
    plain = park.parent / "plain.csv"
    survey.labels.write_csv(plain)
    backup = next((park / "backups").iterdir())
    files = [park / "labels.sqlite", park / "burstcal.toml", park.parent / "scores.csv", backup]
    for path in [*files, plain, sheet_file(park, survey, "not added.csv")]:
        before = path.read_bytes()
        with pytest.raises(InputError, match="would replace"):
            burstcal.export(park, path, to=to)
        assert path.read_bytes() == before
    for _ in range(2):
        burstcal.export(park, park.parent / "out.csv", to=to)


@pytest.mark.parametrize("mishap", ["older", "missing", "damaged"])
def test_a_ledger_that_went_backwards_is_noticed_and_restored(park, survey, mishap):
    ledger = park / "labels.sqlite"
    older = ledger.read_bytes()
    label(park, survey, 30, aim="random")
    ledger.unlink()
    if mishap != "missing":
        ledger.write_bytes(older if mishap == "older" else older[:-100])
    with pytest.raises(InputError, match="burstcal add --restore") as refusal:
        burstcal.estimate(park)
    assert mishap == "damaged" or "150 answers" in str(refusal.value)
    assert burstcal.add(park, restore=True).summary["answers"] == 150
    assert "Nothing was restored" in str(burstcal.add(park, restore=True))


def test_answers_given_to_an_older_ledger_outlast_the_restoring(park, survey):
    older, on_the_page = (park / "labels.sqlite").read_bytes(), open_project(park)
    label(park, survey, 30, aim="random")
    (park / "labels.sqlite").write_bytes(older)
    row = on_the_page.ledger.read().answers.head(1).drop("id")
    on_the_page.ledger.add_answers([("", row.with_columns(classes=["lynx"]), {})], "")
    assert burstcal.add(park, restore=True).summary["answers"] == 150
    assert said(park)[row["sequence"][0]] == "lynx"


def test_a_project_keeps_only_a_few_copies(park, survey):
    newest = next((park / "backups").iterdir())
    for day in range(1, 9):
        shutil.copy(newest, park / f"backups/labels-2020-01-0{day}.sqlite")
    label(park, survey, 5, aim="random")
    assert len(list((park / "backups").iterdir())) == 5
    assert newest.exists()


def test_only_the_very_same_file_adds_nothing(park):
    sequence = next(iter(said(park)))
    for name, word in [("a", "baboon"), ("b", "zebra"), ("c", "baboon")]:
        (path := park.parent / f"{name}.csv").write_text(f"sequence,class\n{sequence},{word}\n")
        assert burstcal.add(park, labels=path).summary["added"] == 1
    assert burstcal.add(park, labels=park.parent / "b.csv").summary["added"] == 0
    assert said(park)[sequence] == "baboon"
    assert len(standing(park).looks) == 120


def test_a_file_is_taken_back_by_its_path(park, survey):
    sheets = [sheet_file(park, survey, f"{name}/sheet.csv", n) for name, n in (("a", 7), ("b", 9))]
    for each in sheets:
        burstcal.add(park, labels=each)
    with pytest.raises(InputError, match="Several files"):
        burstcal.add(park, take_back="sheet.csv")
    assert burstcal.add(park, take_back=sheets[1]).summary["answers"] == 127


def test_the_answers_can_be_had_without_scores_or_cache(park):
    (park / "burstcal.toml").write_text('format_version = 1\nscores = ["gone.csv"]\n')
    shutil.rmtree(park / "cache")
    done = burstcal.export(park, park.parent / "answers.csv", to="answers")
    assert pl.read_csv(done.output)["class"].count() == 120
    assert "gone.csv is missing" in done.advice


def test_the_table_of_answers_agrees_with_the_sheets_and_the_queue(park, survey):
    queue, sheet = park / "result/review_queue.csv", park.parent / "first.csv"
    survey.filled(queue).head(3).write_csv(queue)
    rows = pl.read_csv(sheet, infer_schema=False)
    rows.with_columns(pl.when(pl.col("order") != "120").then("class")).write_csv(sheet)
    assert "Took back 1 answer" in str(burstcal.add(park, labels=sheet))
    table = pl.read_csv(burstcal.export(park, park.parent / "all.csv", to="answers").output)
    assert table["class"].count() == 120 - 1 + 3
    rows.write_csv(sheet)
    assert burstcal.add(park, labels=sheet).summary["added"] == 1


@pytest.mark.parametrize("slip", ["shifted", "half shifted", "sorted"])
def test_a_sheet_whose_answers_slipped_is_refused_by_name(park, survey, slip):
    path = sheet_file(park, survey, "second.csv", 150)
    rows, answer = pl.read_csv(path, infer_schema=False), pl.col("class")
    slips = {"shifted": answer.shift(1), "sorted": answer.sort()}
    slips["half shifted"] = pl.when(pl.int_range(150) < 70).then(answer).otherwise(answer.shift(-1))
    rows.with_columns(slips[slip]).write_csv(path)
    with pytest.raises(InputError, match=r"second\.csv does not fit its scores"):
        burstcal.add(park, labels=[park.parent / "first.csv", path])
    rows.sort("class").write_csv(path)
    assert burstcal.add(park, labels=path).summary["added"] == 150


def test_an_answer_keeps_its_class_when_a_merge_gives_way_to_a_renaming(park, survey):
    foxes = [sequence for sequence, names in said(park).items() if names == "fox"]
    burstcal.add(park, class_map=pl.DataFrame({"from": "fox", "to": "deer"}))
    correct(park, foxes[0], ["deer"])
    burstcal.add(park, class_map=pl.DataFrame({"from": "deer", "to": "Cervus"}))
    assert [said(park)[each] for each in foxes[:2]] == ["Cervus", "fox"]


def test_a_merge_of_a_merge_is_taken_back_alone(park):
    project = rename_class(rename_class(open_project(park), "boar", "fox"), "fox", "deer")
    assert project.survey.classes == ("deer",)
    project = restore_class(project, "fox")
    assert (project.survey.class_map, merges_of(project)) == ({"boar": "fox"}, [("boar", "fox")])


def test_a_class_merged_into_nothing_leaves_its_answers_unless_none_would_be_left(park):
    sequence = next(iter(said(park)))
    correct(park, sequence, ["deer", "fox"])
    project = rename_class(rename_class(open_project(park), "fox", "empty"), "boar", "empty")
    assert said(park)[sequence] == "deer"
    before = (park / "burstcal.toml").read_text()
    with pytest.raises(InputError):
        rename_class(project, "deer", "empty")
    assert (park / "burstcal.toml").read_text() == before


def test_what_a_file_replaced_comes_back_when_it_is_taken_back(park, survey):
    maps = [park.parent / name for name in ("one.csv", "two.csv")]
    for path, name in zip(maps, ("Vulpes", "Fuchs"), strict=True):
        path.write_text(f"from,to\nfox,{name}\n")
        burstcal.add(park, class_map=path)
    for path, name in zip(maps[::-1], ("Vulpes", "fox"), strict=True):
        burstcal.add(park, take_back=path)
        assert name in open_project(park).survey.classes
    rerun = park.parent / "rerun.csv"
    survey.scores.with_columns(pl.col("score") ** 2).write_csv(rerun)
    burstcal.add(park, scores=rerun)
    burstcal.add(park, take_back=rerun)
    assert [each.name for each in open_project(park).settings.scores] == ["scores.csv"]


def test_an_option_can_go_back_to_its_default(cli, park):
    burstcal.run(park, precision=0.8)
    burstcal.add(park, class_map=pl.DataFrame({"from": "fox", "to": "Vulpes"}), encoding="cp1252")
    done = cli(
        "add", park, "--encoding", "utf-8-sig", "--reset", "precision", "--reset", "class-map"
    )
    assert done.status == 0
    project = open_project(park)
    assert (project.reading.encoding, project.reading.class_map) == ("utf-8-sig", None)
    assert project.settings.plan.targets.precision == 0.95
    assert "keeps no option 'scores'" in cli("add", park, "--reset", "scores").err


@pytest.mark.parametrize("option", [{"rule": "max_prob"}, {"image_prior": 0.2}, {"gap": 120}])
def test_an_option_that_does_nothing_says_so(park, survey, option):
    assert "no effect" in " ".join(burstcal.run(survey.scores, survey.labels, **option).warnings)
    if "gap" in option:
        assert "no effect" in " ".join(burstcal.add(park, **option).warnings)


@pytest.mark.parametrize("line", ["precision = ", "sheet_days = -1", "[aim]\nspecie = 'fox'"])
def test_a_mistake_in_the_settings_is_named(park, line):
    with (park / "burstcal.toml").open("a") as file:
        file.write(f"{line}\n")
    with pytest.raises(InputError, match="has a mistake"):
        burstcal.run(park, recall=0.8)


def test_a_sheet_may_stay_out_for_ever_and_an_audit_has_its_own_seed(park):
    with (park / "burstcal.toml").open("a") as file:
        file.write("sheet_days = 1e12\n")
    burstcal.sample(park, 5, aim="random")
    assert standing(park).asked["out"].sum() == 5
    other = shutil.copytree(park, park.with_name("other"))
    first, second = (
        burstcal.sample(n=60, audit=p, seed=s).sheet for p, s in ((park, 0), (other, 1))
    )
    assert first["sequence"].to_list() != second["sequence"].to_list()
    assert "takes at least 59" in burstcal.sample(n=40, audit=park).warnings[0]


def test_a_sample_that_is_stopped_leaves_nothing_out(park, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    for place in ("burstcal.stored.sheet.write_sheet", "burstcal.project.batches.Batch.enter"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(place, stop)
            burstcal.sample(park, 5, park.parent / "sheet.csv", aim="random")
        assert not standing(park).asked["out"].any()
        assert not (park.parent / "sheet.csv").exists()


def test_nothing_stale_or_damaged_stays_in_the_result(park, survey):
    burstcal.estimate(park)
    (park / "result/estimate/mine.txt").write_text("notes")
    burstcal.run(park)
    assert (park / "result/estimate/rates.csv").exists()
    label(park, survey, 5, aim="random")
    burstcal.run(park)
    assert [each.name for each in (park / "result/estimate").glob("[!.]*")] == ["mine.txt"]
    (park / "result/summary.json").write_text("{")
    assert burstcal.run(park).summary["work"]["labelled"] == 125


def test_scores_of_other_cards_do_not_read_as_no_answers(park, survey):
    other = survey.scores.with_columns((pl.col(n) + "x").alias(n) for n in ("sequence", "image"))
    other.write_csv(park.parent / "scores.csv")
    with pytest.raises(InputError, match="120 answers, but none"):
        burstcal.run(park)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX pipe")
def test_a_reader_that_stops_early_is_no_fault(park):
    command = [sys.executable, "-m", "burstcal", "add", park, "--no-counting"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


def test_a_sheet_names_its_project_from_any_folder(park, monkeypatch):
    monkeypatch.chdir(park.parent)
    burstcal.sample("park", 5, "sheet.csv", aim="random")
    monkeypatch.chdir(park / "cache")
    assert read_sheet(Source(park.parent / "sheet.csv")).about.command[2] == str(park)


def test_scores_that_are_given_again_count_again(survey, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    survey.scores.write_csv(first)
    survey.scores.with_columns(pl.col("score") / 2).write_csv(second)
    park = burstcal.start([first, second], tmp_path / "two").output
    assert open_project(park).survey.profile.from_cut.sum() == 0
    burstcal.add(park, scores=first)
    assert open_project(park).survey.profile.from_cut.sum() > 0
