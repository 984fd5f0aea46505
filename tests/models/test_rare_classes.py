import numpy as np
import polars as pl
import pytest

import burstcal


@pytest.mark.parametrize("model", ["pooled", "platt", "isotonic"])
def test_a_class_that_one_fold_lacks(model):
    """Five sequences hold a lynx, and only the one with the second best score is labelled."""
    rng, names = np.random.default_rng(0), np.array(["fox", "deer", "lynx"])
    truth, lynxes = rng.integers(2, size=160), [7, 120, 131, 142, 153]
    truth[lynxes] = 2
    scores = rng.uniform(0.02, 0.3, (160, 3))
    scores[np.arange(160), truth] = rng.uniform(0.2, 0.9, 160)
    scores[lynxes, 2] = 0.97, 0.93, 0.94, 0.95, 0.98
    ids = pl.Series([f"s{at:03}" for at in rng.permutation(160)])
    table = pl.DataFrame(scores, names.tolist()).with_columns(image=ids, sequence=ids)
    labels = pl.DataFrame({"sequence": ids, "class": names[truth]}).head(100)
    result = burstcal.run(table, labels, model=model)
    pairs = result.probabilities.filter(pl.col("class") == "lynx")
    held_out, *others = (pairs.filter(sequence=id_)["probability"].item() for id_ in ids[lynxes])
    assert held_out >= 0.001
    assert 0.2 < min(others) <= max(others) < 1
