import json

import polars as pl
import pytest

import burstcal
from burstcal.answers.label_file import LabelFile
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.classes import Catalogue

CLASSES = ("bushpig", "kudu", "person", "sable")
DEER = "mammalia;artiodactyla;cervidae;cervus;elaphus;red deer"
FOX = "mammalia;carnivora;canidae;vulpes;vulpes;red fox"


def meaning(word, lineage=(), **class_map):
    vocabulary = Vocabulary(Catalogue(CLASSES, {}, {}), CLASSES, class_map)
    file = LabelFile("labels", "plain", pl.DataFrame(), lineages={word: lineage})
    (name,) = vocabulary.names_in(file, [word])[word]
    return vocabulary.meanings.get(name, name)


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("Bush-pig", "bushpig"),
        ("bush pig", "bushpig"),
        ("No animals", "empty"),
        ("unknown", "cannot tell"),
        ("other_bird", "other_bird"),
        ("heron or egret", "heron or egret"),
        ("Mammal", ("bushpig", "kudu", "sable")),
        ("animal", ("bushpig", "kudu", "sable")),
        ("sable?", CLASSES),
        ("Unidentified antelope", CLASSES),
        ("Sable OR kudu", ("kudu", "sable")),
        ("sable or roan", ("sable",)),
    ],
)
def test_what_a_word_means(word, meant):
    assert meaning(word) == meant


def test_a_class_map_makes_a_word_vague_or_firm():
    assert meaning("antelope", antelope="sable or kudu") == ("kudu", "sable")
    assert meaning("antelope", antelope="sable|kudu") == ("kudu", "sable")
    assert meaning("Aves", ("Aves",)) == ("bushpig", "kudu", "sable")
    assert meaning("Aves", ("Aves",), aves="bird") == "bird"
    assert meaning("ghost", ghost="ghost") == "ghost"


def test_a_coarse_taxon_leaves_its_members_unknown_and_rules_out_the_rest(tmp_path):
    answer = {"classes": [f"d;{DEER}", f"f;{FOX}"], "scores": [0.7, 0.2]}
    images = [{"filepath": f"A/{n}.jpg", "classifications": answer} for n in range(5)]
    (tmp_path / "scores.json").write_text(json.dumps({"predictions": images}))
    taxa = [DEER, "mammalia;artiodactyla;cervidae;;;Cervidae Family", "mammalia;;;;;Mammal"]
    taxa += ["aves;;;;;Bird", ";;;;;Blank"]
    rows = [f"A,{n}.jpg,Ann,{n},{taxon.replace(';', ',')}" for n, taxon in enumerate(taxa)]
    titles = "deployment_id,filename,identified_by,wi_taxon_id,class,order,family,genus,species"
    (tmp_path / "images.csv").write_text("\n".join([f"{titles},common_name", *rows]))
    result = burstcal.run(tmp_path / "scores.json", tmp_path / "images.csv", gap=0, model="none")
    labels = result.probabilities.sort("sequence").group_by("class").agg("label", "decision")
    found = {name: rest for name, *rest in labels.rows()}
    assert found["red deer"] == [
        [1, None, None, 0, 0],
        ["accept", "review", "review", "reject", "reject"],
    ]
    assert found["red fox"][0] == [0, 0, None, 0, 0]


def test_a_vague_frame_is_explained_by_the_next_but_not_within_one_answer(survey):
    scores = survey.scores.join(survey.labels, "sequence", how="anti").drop_nulls("class")
    frames = scores.select("sequence", "image").unique().sort("image")
    frames = frames.filter(pl.len().over("sequence") == 2).head(4)
    words = ["deer", "mammal", "deer|unidentified", "empty"]
    answers = frames.with_columns(pl.Series("class", words), origin=pl.lit("queue"))
    result = burstcal.run(survey.scores, [survey.labels, answers])
    rows = result.sequences.join(frames, "sequence", how="semi").sort("sequence")
    assert rows.select("top_class", "decision").rows() == [("deer", "accept"), ("deer", "review")]
