from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from surveys import loaded, pairs_of

import burstcal
from burstcal import InputError
from burstcal.notices import notes_in, texts
from burstcal.options import Reading
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files

BLACKBIRD, ROBIN = "Eurasian Blackbird", "European Robin"
LATIN = {BLACKBIRD: "Turdus merula", ROBIN: "Erithacus rubecula"}
# Both sites use the same file names, and each has a silent recording.
HEARD = {
    ("marsh", "rec_01"): [(3.0, ROBIN, 0.5053), (18.0, ROBIN, 0.8752)],
    ("marsh", "rec_02"): [],
    ("ridge", "rec_01"): [(12.0, BLACKBIRD, 0.3057)],
    ("ridge", "rec_02"): [],
}
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
_BOX, _FILE = "1\tSpectrogram 1\t1\t{t}\t{e}\t0\t15000", "audio/{site}/{name}.wav"
_PLACE = "audio,{site},{name}.wav"
# The end of the file's name, the header and a row.
LAYOUTS = {
    "csv": (
        "results.csv",
        "Start (s),End (s),Scientific name,Common name,Confidence,File",
        "{t},{e},{latin},{bird},{score}," + _FILE,
    ),
    "csv with no path": (
        "results.csv",
        "Start (s);End (s);Scientific name;Common name;Confidence",
        "{t};{e};{latin};{bird};{score}",
    ),
    "raven": (
        "selection.table.txt",
        f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)",
        _BOX + "\t{bird}\t{latin}\t{score}\t" + _FILE + "\t{t}",
    ),
    "raven with no path": (
        "selection.table.txt",
        f"{RAVEN}\tSpecies Code\tCommon Name\tConfidence",
        _BOX + "\t{latin}\t{bird}\t{score}",
    ),
    "r": (
        "results.r.csv",
        "filepath,start,end,scientific_name,common_name,confidence,lat,lon,week",
        _FILE + ",{t},{e},{latin},{bird},{score},-1,-1,-1",
    ),
    "kaleidoscope": (
        "results.kaleidoscope.csv",
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,TOP1MATCH,TOP1DIST",
        _PLACE + ",{t},3.0,{bird},{score}",
    ),
    "kaleidoscope with confidence": (
        "results.kaleidoscope.csv",
        "OFFSET,confidence,INDIR,FOLDER,IN FILE,DURATION,TOP1MATCH",
        "{t},{score}," + _PLACE + ",3.0,{bird}",
    ),
    "older kaleidoscope": (
        "results.kaleidoscope.csv",
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence",
        _PLACE + ",{t},3.0,{latin},{bird},{score}",
    ),
    "audacity": ("results.txt", "", "{t}\t{e}\t{latin}_{bird}\t{score}"),
    "older audacity": ("results.txt", "", "{t}\t{e}\t{latin}, {bird}\t{score}"),
    "python package": (
        "results.csv",
        "input,start_time,end_time,species_name,confidence",
        _FILE + ",00:00:{t:05.2f},00:00:{e:05.2f},{latin}_{bird},{score}",
    ),
}
WITH_PATHS = [name for name, (_, _, row) in LAYOUTS.items() if "{site}" in row]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(path, *lines, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = "".join(f"{line}\n" for line in lines if line)
    Path(path).write_text(text, **{"encoding": "utf-8"} | options)
    return path


def table(path, layout, heard=HEARD, **options):
    _, header, row = LAYOUTS[layout]
    rows = [
        row.format(site=site, name=name, t=t, e=t + 3, bird=bird, latin=LATIN[bird], score=score)
        for (site, name), found in heard.items()
        for t, bird, score in found
    ]
    return written(path, header, *rows, **options)


def results(layout, heard=HEARD, **options):
    for (site, name), found in heard.items():
        path = f"results/{site}/{name}.BirdNET.{LAYOUTS[layout][0]}"
        table(path, layout, {(site, name): found}, **options)
    written("results/BirdNET_analysis_params.csv", "Sample rate", "48000")
    return "results"


def sites(survey):
    return dict(survey.sequences.select("sequence", "site").collect().rows())


def assert_as_heard(survey):
    pairs = {
        ("/".join(image.replace(".wav", "").split("/")[-2:]), bird): round(score, 4)
        for (image, bird), score in pairs_of(survey).items()
    }
    assert pairs == {
        (f"{site}/{name}#t={t:g}", bird): score
        for (site, name), found in HEARD.items()
        for t, bird, score in found
    }
    found = sorted(site.removeprefix("audio/") for site in sites(survey).values())
    assert (found, texts(survey.warnings)) == (["marsh", "marsh", "ridge", "ridge"], ())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_file_for_each_recording(layout):
    assert_as_heard(loaded(results(layout, encoding="utf-8-sig", newline="\r\n")))


def test_a_wildcard_and_two_layouts_of_one_analysis():
    results("audacity")
    results("csv")
    table("results/BirdNET_Kaleidoscope.csv", "kaleidoscope")
    survey = loaded("results/**/*.*")
    assert_as_heard(survey)
    assert len(survey.inputs) == 9


@pytest.mark.parametrize("layout", WITH_PATHS)
def test_a_combined_table_gets_its_silent_recordings_from_a_list(layout):
    path = table("combined.csv", layout)
    assert "leaves out any recording" in texts(loaded(path).warnings)[0]
    written("list.csv", "file,site", *(rf"D:\audio\{s}\{name}.wav,{s}" for s, name in HEARD))
    assert_as_heard(loaded(path, times="list.csv"))


def test_silent_recordings_from_their_folder_and_from_birdnets_list():
    paths = [written(f"audio/{site}/{name}.wav") for site, name in HEARD]
    written("audio/marsh/._rec_01.wav")
    halves = [table(f"{at}.csv", "csv", dict([item])) for at, item in enumerate(HEARD.items())][::2]
    whole = table("BirdNET_SelectionTable.txt", "raven")
    survey = loaded([whole, *halves], images="audio")
    assert_as_heard(survey)
    assert sorted(sites(survey)) == paths
    assert any("adds 2 recordings" in text for text in notes_in(survey.warnings))
    written("BirdNET_SelectionTable.list.txt", *paths)
    assert_as_heard(loaded(whole))


def test_a_silent_site_is_named_as_the_others_are():
    written(
        "results/marsh/a.BirdNET.results.csv",
        LAYOUTS["csv"][1],
        r"0,3,Turdus merula,Amsel,0.5,D:\R&D\marsh\a.WAV",
    )
    written("results/ridge/b.BirdNET.results.csv", LAYOUTS["csv"][1])
    assert sites(loaded("results/*/*")) == {
        r"D:\R&D\marsh\a.WAV": "D:/R&D/marsh",
        r"D:\R&D\ridge\b.WAV": "D:/R&D/ridge",
    }


@pytest.mark.parametrize(("layout", "kept"), [("kaleidoscope", "/Data"), ("audacity", "")])
def test_song_meters_all_call_their_folder_data(layout, kept):
    results(layout, {(f"{site}/Data", name): found for (site, name), found in HEARD.items()})
    for path in Path("results").rglob("*.csv"):
        path.write_text(path.read_text().replace("audio,", "audio/").replace("/Data,", ",Data,"))
    found = sorted(sites(loaded("results")).values())
    assert found == [site + kept for site in ("marsh", "marsh", "ridge", "ridge")]


def test_a_recording_starts_at_the_time_in_its_name():
    survey = loaded(results("csv", {("marsh", "20240501_053000"): [(21.0, ROBIN, 0.7)]}))
    assert survey.sequences.collect()["start"].to_list() == [datetime(2024, 5, 1, 5, 30)]
    assert "no time in the name of 2" in notes_in(loaded(table("t.csv", "csv")).warnings)[0]


def test_two_languages_and_parquet():
    pl.read_csv(table("a.csv", "csv")).write_parquet("BirdNET_CombinedTable.parquet")
    written("b.csv", LAYOUTS["csv"][1], "0,3,Turdus merula,Merle noir,0.5,audio/lac/a.wav")
    survey = loaded(["BirdNET_CombinedTable.parquet", "b.csv"])
    assert survey.classes == (BLACKBIRD, ROBIN)
    assert (
        survey.catalogue.find("merle noir") == survey.catalogue.find("Turdus merula") == BLACKBIRD
    )


def test_what_cannot_be_read_names_its_file():
    with pytest.raises(InputError, match="several recordings"):
        loaded(table("BirdNET_AudacityLabels.txt", "audacity"))
    results("audacity", HEARD | {("ridge", "rec_03"): [(0.0, ROBIN, 0.5), (3.0, ROBIN, 50)]})
    with pytest.raises(InputError, match=r"rec_03.BirdNET.results.txt, row 2: `Confidence`"):
        loaded("results")


def answers(survey, labels, **reading):
    ledger, notices = ledger_of(survey, read_label_files(labels, Reading(**reading))[0])
    whole = ledger.answers.filter("complete")["sequence"]
    found = ledger.pairs.filter("present").select("sequence", "class").rows()
    return {id_: {bird for at, bird in found if at == id_} for id_ in whole}, texts(notices)


def test_recordings_keep_the_ids_that_earlier_labels_and_sheets_have():
    marsh = {key: found for key, found in HEARD.items() if key[0] == "marsh"}
    assert sites(loaded(results("csv with no path", marsh))) == dict.fromkeys(
        ["rec_01", "rec_02"], "marsh"
    )
    sheet = written(
        "sheet.csv", "sequence,class,n_images,origin,images", "rec_02,empty,1,sample,rec_02#t=0"
    )
    marsh["ridge", "rec_02"] = [(0.0, ROBIN, 0.5), (3.0, ROBIN, 0.5)]
    assert answers(loaded(results("csv", marsh)), sheet) == ({"audio/marsh/rec_02.wav": set()}, ())


def test_a_label_never_goes_to_another_sites_recording():
    rows = [rf"E:\audio\marsh\rec_01.WAV,{ROBIN}", "lake/rec_01.wav,empty", "rec_02.wav,empty"]
    found, warnings = answers(loaded(results("csv")), written("l.csv", "sequence,class", *rows))
    assert found == {"audio/marsh/rec_01.wav": {ROBIN}}
    assert "left out 2 labels" in warnings[0]


def selections(path, columns, *rows):
    box = _BOX.format(t=40.2, e=41.9)
    return written(path, f"{RAVEN}\t{columns}", *(f"{box}\t{row}" for row in rows))


def test_one_raven_table_for_many_recordings():
    path = selections(
        "all.Table.1.selections.txt",
        "Begin Path\tAnnotation\tSpecies",
        f"C:\\field\\marsh\\rec_01.wav\tsong\t{ROBIN}",
        "C:\\field\\marsh\\rec_01.wav\tcall\tTurdus merula",
        f"C:\\field\\marsh\\rec_02.wav\tcall\t{ROBIN}",
        "C:\\field\\ridge\\rec_01.wav\tcall\t",
    )
    found, warnings = answers(loaded(results("csv")), path)
    assert found == {
        "audio/marsh/rec_01.wav": {ROBIN, BLACKBIRD},
        "audio/marsh/rec_02.wav": {ROBIN},
    }
    assert "count as unknown" in warnings[0]


@pytest.mark.parametrize("layout", ["csv", "audacity"])
def test_a_raven_table_for_each_recording(layout):
    selections("heard/marsh/rec_01.Table.1.selections.txt", "Annotation", BLACKBIRD)
    selections("heard/ridge/rec_01.wav.Table.1.selections.txt", "Annotation")
    found, warnings = answers(loaded(results(layout)), "heard/*/*.txt")
    assert (list(found.values()), warnings) == ([{BLACKBIRD}, set()], ())
    assert "marsh" in next(iter(found))


def test_ravens_column_of_species_is_never_guessed():
    survey = loaded(results("csv"))
    path = selections("marsh/rec_01.txt", "Annotation\tLabel", f"song\t{ROBIN}")
    with pytest.raises(InputError, match="--species-column"):
        answers(survey, path)
    assert list(answers(survey, path, species_column="label")[0].values()) == [{ROBIN}]
    with pytest.raises(InputError, match="BirdNET's own detections"):
        answers(survey, table("own.txt", "raven"))


def test_birds_that_birdnet_missed_count_in_the_total(shared):
    case = shared / "cases/field-files/birdnet-combined-omits-silent"
    scores, labels = case / "BirdNET_CombinedTable.csv", case / "labels.csv"
    result = burstcal.run(scores, labels, times=case / "recordings.csv")
    assert len(result.sequences) == 40
    assert result.counts.filter(pl.col("class") == BLACKBIRD)["estimate"].to_list() == [28]
