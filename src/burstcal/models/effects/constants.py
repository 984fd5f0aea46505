"""Every constant of the posterior. Spreads are standard deviations on the probit scale.

A stored model predicts with PROBIT, FAINT, AVERAGED, STRAYS and the LIVES ones, so those must stay.
"""

PROBIT = 1.7  # logits to one unit of that scale
# A scored pair is a claim from this probability up. Any other true pair is a miss.
FAINT = 0.02
# First guesses for claims and for misses, which the survey's answers move.
CLASS_SD = (0.55, 0.55)
SITE_SD = (0.7, 0.8)
# Where the regression has seen a spread of the claims' logits by site, this many times that.
SITE_SD_FACTOR = 1.3
# How much of those variances the regression's probabilities have averaged over. That of the claims
# was fitted beside shifts of its own.
AVERAGED = (0.6, 1.0)
# How far they may move: the standard deviation of their logarithm.
SD_DOUBT = 0.4
# This share follows no shift, since some errors are a picture's own: of the claims, of the misses
# with no score, and of those with a faint one or a probability from FAINT up.
STRAYS = (0.35, 0.15, 0.7)
# The log odds that a class lives at a site, on the log of how sure its pairs there are.
LIVES_INTERCEPT, LIVES_SLOPE, LIVES_UNSCORED = 4.7, 1.3, 0.012
# The spread of the claims' shifts from which sites may lack a class as readily as that says.
PATCHY_FROM = 0.42
# Even a class that is never scored well is missed at this share of the mean rate of all classes.
LEAST_MISSES = 0.06
# A class that is missed this often gets a line of its own through the regression's logits.
MISSES_FOR_A_LINE, LINE_SD = 10, (1.0, 0.4)
# How far the random answers may steepen or flatten the claims' logits at the end.
STEEPNESS_SD = 0.17
# What an aimed answer counts towards the rates of misses, of a random one.
HARD_CASES_COUNT = 0.3
# What no number of answers removes from a class's error, since the model's form is not exact.
MISFIT_SD = 0.1
# What the regressions' coefficients add to it, divided by the root of the number of answers.
COEFFICIENTS_SD = 3.5
# The spreads of the claims are themselves estimates, so the draws take this many times them.
WIDER = 1.3
# Pairs of one class and site that begin within this time share their own error.
VISIT_SECONDS = 1800
