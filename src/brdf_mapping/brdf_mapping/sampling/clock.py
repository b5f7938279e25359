"""Checks each pass's clock against its pictures: the ground's hot spot shows where the sun stood.

In go a pass's lattice samples and stated times. Out comes a verdict: the time is kept, shifted, or in doubt.
"""

from dataclasses import dataclass

import numpy as np

from brdf_mapping.sampling.brightness_fit import BrightnessFit, vignetting_terms
from brdf_mapping.sampling.illumination import WEAKEST_HOT_SPOT, hot_spot_shape
from brdf_mapping.sampling.thumbnails import LatticeSamples
from brdf_mapping.site import Site
from camo_common.arrays import Array

LOWEST_SUN = np.sin(np.radians(2))
STEP_SECONDS = 900  # every zone is a multiple of it
SHIFTS = np.arange(-12 * 3600, 14 * 3600 + 1, STEP_SECONDS)  # seconds added to the stated time
AS_STATED = int(np.flatnonzero(SHIFTS == 0)[0])
STRONGEST_HOT_SPOT = 1.2  # without a limit, a low sun would fit any faint shading
CHECKED_FRAMES = 60  # from the middle of a pass, over which the sun hardly moves


@dataclass(frozen=True)
class Evidence:
    """What it takes to overrule a clock. A sun's `fit` is the share of the brightness's misfit that it explains."""

    fewest_frames: int = 12
    least_fit: float = 0.3  # flights in sunshine have 0.4 to 0.7
    least_t: float = 4.0  # standard errors, over the frames, by which the new time must beat the stated one
    stated_alone: float = 0.4  # one pass's stated time must fit less than this share of the best; clouds reach 0.6
    stated_together: float = 0.8  # likewise for several passes that agree, where chance errors cancel
    rival: float = 0.75  # nor may a time `rival_hours` from the best reach this share of it
    rival_hours: float = 3.0
    as_good: float = 0.85  # a whole hour or UTC that fits this well is likelier than the very best
    doubt_from: float = 0.12  # a fit that is too weak to set the clock, but enough to distrust it


EVIDENCE = Evidence()


@dataclass(frozen=True)
class SunFits:
    """Of one pass, for each of `SHIFTS`."""

    by_frame: Array  # by frame and shift; summed over the frames, that sun's fit
    is_day: Array
    to_utc: int  # the shift that reads a clock with no zone as UTC; 0 where the zone is stated


@dataclass(frozen=True)
class ClockVerdict:
    shift_seconds: int = 0
    is_doubted: bool = False  # the pictures contradict the time, and do not tell a better one


def fit_suns(samples: LatticeSamples, times_ns: Array, to_utc: int, site: Site) -> SunFits:
    first = max(0, (len(times_ns) - CHECKED_FRAMES) // 2)
    samples = samples.only((samples.frame >= first) & (samples.frame < first + CHECKED_FRAMES))
    suns = site.suns(times_ns[len(times_ns) // 2] + SHIFTS * 10**9)
    is_day = suns[:, 2] >= LOWEST_SUN
    by_frame = np.zeros((len(times_ns), len(SHIFTS)))
    if len(samples.frame) and is_day.any():
        weights = _weights_under_any_sun(samples)
        fit = BrightnessFit(samples, vignetting_terms(samples.off_axis)).weighted(weights)
        rest = fit.residuals(samples.brightness)[:, None]
        shapes = fit.residuals(hot_spot_shape(samples.towards_camera @ suns[is_day].T))
        strengths = (weights @ (shapes * rest)) / (weights @ shapes**2 + 1e-9)
        strengths = np.minimum(strengths, STRONGEST_HOT_SPOT) * (strengths >= WEAKEST_HOT_SPOT)
        explained = weights[:, None] * (rest**2 - (rest - strengths * shapes) ** 2) / (weights @ rest**2 + 1e-9)
        by_frame[:, is_day] = np.transpose([np.bincount(samples.frame, one, len(times_ns)) for one in explained.T])
    return SunFits(by_frame[first : first + CHECKED_FRAMES], is_day, to_utc)


def _weights_under_any_sun(samples: LatticeSamples) -> Array:
    """Outliers are told by a polynomial in the view's direction, so that the weights favour no time."""
    east, north = (samples.towards_camera[:, :2] / samples.towards_camera[:, 2:].clip(0.3)).T
    powers = [east**i * north**j for i in range(5) for j in range(5 - i) if i + j]
    terms = np.column_stack([*powers, vignetting_terms(samples.off_axis)])
    return BrightnessFit(samples, terms).robust().weights


def check_clocks(passes: list[SunFits]) -> list[ClockVerdict]:
    """Passes mostly share one clock, so one shift for all is tried first. It also sets those flown under cloud."""
    shared = _better_shift(passes, AS_STATED)
    if shared is None or any(_contradicts(one, shared) or not one.is_day[shared] for one in passes):
        shared = AS_STATED
    verdicts = []
    for one in passes:
        start, utc = shared, int(np.abs(SHIFTS - one.to_utc).argmin())
        if not one.is_day[start] and one.is_day[utc]:
            start = utc
        own = _better_shift([one], start)
        chosen = start if own is None else own
        verdicts.append(ClockVerdict(int(SHIFTS[chosen]), _contradicts(one, chosen)))
    return verdicts


def _contradicts(one: SunFits, shift: int) -> bool:
    fits = one.by_frame.sum(axis=0)
    return bool(fits.max() >= EVIDENCE.doubt_from and fits[shift] < EVIDENCE.stated_alone * fits.max())


def _better_shift(passes: list[SunFits], stated: int) -> int | None:
    """Its place in `SHIFTS`, if the evidence for it is strong."""
    sunlit = [one.by_frame for one in passes if one.by_frame.sum(axis=0).max() >= EVIDENCE.doubt_from]
    if sum(map(len, sunlit)) < EVIDENCE.fewest_frames:
        return None
    by_frame = np.vstack(sunlit) / len(sunlit)
    fits = by_frame.sum(axis=0)
    # The same hour of the next day fits as well: that is no rival, and the smaller shift is the likelier.
    preferred = fits * np.where(np.abs(SHIFTS) > 12 * 3600, 0.95, 1)
    best = int(np.argmax(preferred))
    hours_apart = np.abs(((SHIFTS - SHIFTS[best]) / 3600 + 12) % 24 - 12)
    gains = by_frame[:, best] - by_frame[:, stated]
    is_strong = (
        fits[best] >= EVIDENCE.least_fit
        and fits[stated] < (EVIDENCE.stated_together if sunlit[1:] else EVIDENCE.stated_alone) * fits[best]
        and fits[hours_apart >= EVIDENCE.rival_hours].max() < EVIDENCE.rival * fits[best]
        and gains.mean() >= EVIDENCE.least_t * gains.std(ddof=1) / np.sqrt(len(gains))
    )
    if not is_strong:
        return None
    as_good = fits >= EVIDENCE.as_good * fits[best]
    for likely in (np.isin(SHIFTS, [one.to_utc for one in passes]), (SHIFTS % 3600 == 0) & (hours_apart < 1)):
        if (as_good & likely).any():
            return int(np.argmax(preferred * (as_good & likely)))
    return best
