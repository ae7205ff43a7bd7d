"""Labels that are as noisy as real ones, and still teach a classifier the teacher's fair rule.

The teacher accepts where η(x), the chance of the favorable label, exceeds a threshold t(x) that closes the gap. A label
is drawn with the chance σ(k·(logit η(x) − logit t(x))), which passes one half just where the teacher accepts.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from evenhand.methods.solvers.teacher import TeacherRule

LEAST_THRESHOLD = 0.02  # Where the teacher accepts or refuses whatever the chance, a label is still not certain.
LEAST_CHANCE = 1e-6
MOST_TILT = 0.3
SHARPNESS = 1.35
"""The factor on the log-odds. Estimates of η and a fair rule both know less than real labels do. On Adult, this makes
the drawn label about as easy to predict as the real one."""


class DrawnLabels:
    """Draws labels around the boundary of a teacher's rule.

    Parameters
    ----------
    X : DataFrame
        Rows of the generator.
    share : float or None
        The share of such rows that must be favorable.
    """

    def __init__(self, rule: TeacherRule, X: pd.DataFrame, share: float | None) -> None:
        self.rule, self.push, self.sharpness = rule, 0.0, SHARPNESS
        # A rule that itself accepts the share leaves no room for noise, so the boundary must move.
        self.most_tilt = 0 if rule.candidates.goal.keep_share else MOST_TILT
        if share is not None:
            log_odds = self._log_odds(X)
            self.push = brentq(lambda push: self._chances(log_odds, push).mean() - share, -40, 40)

    def ignore_features(self, share: float) -> None:
        """From now on, give every row this chance."""
        self.sharpness, self.most_tilt, self.push = 0, 0, logit(share)

    def draw(self, X: pd.DataFrame, groups: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Return a 0 or 1 for each row, at its chance.

        The draws are systematic: rows of a group with like chances get as many favorable labels as those add up to. So
        luck opens no gap between the groups.
        """
        chances = self._chances(self._log_odds(X), self.push)
        order = np.lexsort([rng.random(len(X)), chances, groups])
        labels = np.empty(len(X), dtype=np.int64)
        labels[order] = np.diff(np.floor(rng.random() + chances[order].cumsum()), prepend=0).clip(0, 1)
        return pd.Series(labels)

    def _chances(self, log_odds: np.ndarray, push: float) -> np.ndarray:
        """Return the chances, pushed up or down.

        A small push steepens one side of the boundary and flattens the other, which leaves the fair rule where it is.
        The rest of it shifts all rows alike.
        """
        tilt = np.clip(push, -self.most_tilt, self.most_tilt)
        return np.asarray(expit(log_odds * np.exp(tilt * np.sign(log_odds)) + push - tilt))

    def _log_odds(self, X: pd.DataFrame) -> np.ndarray:
        rows = self.rule.read(X)
        chances = rows.joint[:, 1::2].sum(axis=1)
        thresholds = chances - self.rule.margins(rows) / 2  # With no constraint, a row's margin is 2η − 1.
        clipped = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE), thresholds.clip(LEAST_THRESHOLD, 1 - LEAST_THRESHOLD)
        return np.asarray(self.sharpness * (logit(clipped[0]) - logit(clipped[1])))
