"""What clusters add to the chance variation of the bins' observed rates."""

import numpy as np
from scipy import sparse

from burstcal.stats.arrays import Floats, Integers, sum_by


def shared_noise(
    y: Floats,
    p: Floats,
    w: Floats,
    bins: Integers,
    clusters: Integers,
    draws: int,
    random: np.random.Generator,
) -> Floats:
    """Draws by bins, to be added to rates that were redrawn row by row.

    They are normal, with the covariance of the products of residuals within a cluster. Where rows
    err in opposite ways, that would narrow the null, and it is left as it is.
    """
    mass, count = sum_by(bins, w), np.count_nonzero(np.bincount(clusters))
    if count in (1, len(y)):
        return np.zeros((draws, len(mass)))
    # Each bin's own gap is taken out, or miscalibration would pass for clustering.
    residuals = w * (y - p - (sum_by(bins, w * (y - p)) / mass)[bins])
    sums = sparse.coo_array((residuals, (clusters, bins))).tocsr()
    weights = sparse.coo_array((w, (clusters, bins))).tocsr()
    # Taking it out also shrinks the sums, the more so the fewer the clusters that fill a bin.
    kept = np.sqrt((1 - (weights.T @ weights).diagonal() / mass**2).clip(1e-3))
    rows_kept = (1 - sum_by(bins, w**2) / mass**2).clip(1e-3)
    own = sum_by(bins, residuals**2) / rows_kept
    products = (sums.T @ sums).toarray() / np.outer(kept, kept) - np.diag(own)
    # The residuals give the correlation, and the predictions the size.
    variance = sum_by(bins, w**2 * p * (1 - p))
    scale = np.sqrt(np.divide(variance, own, out=np.zeros_like(own), where=own > 1e-12)) / mass
    values, vectors = np.linalg.eigh(products * np.outer(scale, scale))
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    # A covariance from few clusters is itself unsure, which gives Student's tails.
    widths = np.sqrt((count - 1) / random.chisquare(count - 1, (draws, 1)))
    return np.asarray(random.standard_normal((draws, len(mass))) @ root * widths)
