import polars as pl
import pytest
from surveys import some

import burstcal


@pytest.mark.parametrize("pf", [1.0, 0.3])
def test_from_s_and_pf_alone(shared, pf):
    expected = pl.read_csv(shared / "reference/expected-recalibration.csv").filter(pf=pf)
    rows = expected.join(burstcal.budget(s=0.5, pf=pf).tables["chances"], "labels")
    assert len(rows) == 4
    assert rows["chance"].to_list() == pytest.approx(rows["share_within_10pct"].to_list(), abs=0.05)


def test_the_command_gives_a_number_a_table_and_a_figure(cli, tmp_path):
    done = cli("budget", "--s", 0.5, "--pf", 1, "--chance", 0.9, "-n", 777, "-o", tmp_path)
    table = pl.read_csv(tmp_path / "budget_chances.csv")
    needed = table.filter(pl.col("chance") >= 0.9)["labels"][0]
    assert needed == pytest.approx(1170, rel=0.05)
    assert f"Label about {needed:,}" in done.out
    assert 777 in table["labels"]
    assert (tmp_path / "budget.png").stat().st_size > 5000


def test_a_pilot_has_an_interval_around_the_simulated_answer():
    made = burstcal.simulate(sequences=3000)
    pilot = burstcal.budget(made.scores, labels=some(made.labels, 600)).summary
    assert (
        pilot["labels_lower"]
        < burstcal.budget().labels
        < pilot["labels_upper"]
        < 3 * pilot["labels_lower"]
    )


def test_a_result_folder_is_a_pilot(cli, result, survey):
    more = dict(burstcal.budget(result).tables["acceptance"].select("class", "more_labels").rows())
    assert more["deer"] == 0 < more["boar"]
    assert (
        f"boar: can probably be accepted with about {more['boar']:,}"
        in cli("budget", survey.folder / "result", "--species", "BOAR").out
    )


def test_what_cannot_be_reached_or_told(survey):
    assert "cannot get there" in str(burstcal.budget(s=0.9, pf=0.2))
    assert burstcal.budget(survey.scores, labels=some(survey.labels, 6)).labels is None
    with pytest.raises(burstcal.InputError, match="--labels"):
        burstcal.budget(survey.scores_path)
