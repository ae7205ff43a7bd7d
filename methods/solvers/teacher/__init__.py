"""The teacher: the most accurate rule that meets a fairness constraint without seeing the group.

With η(x) = P(y=1 | x), that rule gives the favorable decision where

    2η(x) − 1 − Σ_r λ_r·w_r(x) > 0.

There is one multiplier λ_r for each rate that the constraint compares, and w_r(x) = P(r | x) / P(r), where r is the
event that a row counts toward that rate (Menon and Williamson 2018, here for any number of groups and rates).

``models`` estimates the chances out of fold, ``problem`` states what is asked, ``multipliers`` traces λ as the gap
closes, ``candidates`` collects the rules along that path and chooses among them, and ``rule`` applies the choice to
new rows.
"""

from evenhand.methods.solvers.teacher.rule import TeacherRule
from evenhand.methods.solvers.teacher.teacher import GAP, GAPS, Teacher

__all__ = ["GAP", "GAPS", "Teacher", "TeacherRule"]
