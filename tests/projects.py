"""Projects on simulated surveys, labelled through the public functions."""

import polars as pl

import burstcal
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.project.answering import record
from burstcal.project.folder import open_project
from burstcal.project.labels import ledger_in
from burstcal.project.standing import standing_of


def standing(project):
    return standing_of(open_project(project))


def by_image(survey):
    """The true classes of each image's sequence, which hold however sequences are named."""
    images = survey.scores.select("sequence", "image").unique()
    return survey.truth.join(images, "sequence").select("image", "class")


def filled(survey, sheet):
    rows = sheet.select("sequence", image=pl.col("images").str.split("|"))
    found = rows.explode("image", empty_as_null=False).join(by_image(survey), "image")
    names = pl.col("class").unique().sort()
    names = names.filter((names != "empty") | (names.len() == 1)).str.join("|")
    return sheet.update(found.group_by("sequence").agg(names), on="sequence")


def label(project, survey, n=100, **options):
    sheet = filled(survey, burstcal.sample(project, n, **options).sheet)
    burstcal.add(project, labels=sheet)
    return sheet


def covers(result, survey):
    rows = result.counts.select("class", "lower", "upper").rows()
    return all(lower <= survey.total(name) <= upper for name, lower, upper in rows)


def correct(project, sequence, classes, who=""):
    """As on the page's list of answers."""
    look = standing(project).answers.filter(now=sequence)["look"].item()
    reply = Reply(sequence, classes, corrects=look)
    return record(open_project(project), [reply], Manner.PICKED, who)


def said(project):
    """What each sequence's ruling look says, in the project's present names."""
    looks = ledger_in(standing(project))[0].looks.filter("rules")
    return {
        sequence: "|".join(classes) for sequence, classes in looks["sequence", "classes"].rows()
    }
