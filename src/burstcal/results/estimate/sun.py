"""Sun time: the day stretched so that the sun rises at 6 and sets at 18 (Nouvellet et al. 2012)."""

import numpy as np
from astral.sun import eq_of_time, sun_declination

from burstcal.stats.arrays import Floats, Integers

_DAY = 86_400
_NOON_OF_2000, _DAYS_IN_A_CENTURY = 10_957.5, 36_525
# The sun's upper edge is on the horizon, with refraction.
_HORIZON = np.radians(-0.833)


def sun_hours(utc_seconds: Integers, latitude: Floats, longitude: Floats) -> Floats:
    """NaN where the sun neither rises nor sets that day, or where the place is not known."""
    days, day = np.unique(utc_seconds // _DAY, return_inverse=True)
    centuries = ((days + 0.5 - _NOON_OF_2000) / _DAYS_IN_A_CENTURY).tolist()
    declination = np.radians([sun_declination(each) for each in centuries])[day]
    ahead = np.array([eq_of_time(each) for each in centuries])[day] / 60
    from_noon = (utc_seconds / 3600 + longitude / 15 + ahead) % 24 - 12
    north = np.radians(latitude)
    cosine = np.sin(_HORIZON) - np.sin(north) * np.sin(declination)
    cosine /= np.cos(north) * np.cos(declination)
    half_day = np.arccos(np.where(np.abs(cosine) < 1, cosine, np.nan)) * 12 / np.pi
    away = np.abs(from_noon)
    stretched = np.where(away <= half_day, away / half_day, 1 + (away - half_day) / (12 - half_day))
    return np.asarray(12 + 6 * np.sign(from_noon) * stretched)
