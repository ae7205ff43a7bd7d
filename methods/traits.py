"""What a study needs to know of a method, and a plugin's author seldom does."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar, get_args

from evenhand.metrics.objective import OutcomeKind


class MethodTraits:
    """These follow from a method's class, or have a default that suits nearly all. A class may still set them.

    Attributes
    ----------
    id, title : str
        The names on the command line and in tables. Both default to the words of the class's name.
    kind : str
        It comes with the base class.
    follows_objective : bool
        Whether it aims at a study's objective, by accepting rows whose chance is above ``break_even_``. A class with
        a ``decide`` of its own must say so. One that does not follow aims at accuracy, and reports name it.
    solves_rule : bool
        Whether it is fair only where its own rule decides, as any class with a ``decide`` of its own is taken to be.
        For a fixed number of places it is then solved again at other break-even chances, and its scores are not cut.
    shares_work, stacks_seeds : type or None, bool
        The class that defines its ``prepare_many``, and whether that defines ``prepare_splits`` too. A study prepares
        all settings of such methods together.
    control : bool
        Whether it is a yardstick. Tables set controls apart and never call one the best.
    own_model : str
        For a method that takes no classifier, the sort of model that it trains. Leaderboards name it.
    retrains : bool
        Whether it works by training its classifier. If so, it declines one that is frozen.
    labels_by_rule : bool
        Whether a rule of its own follows the objective, so that its classifier is left to cut at one half.
    only_for_training : tuple of str
        Fitted attributes that tell of single training rows, and that deciding does not need. ``refit`` drops these, and
        every attribute that is a Dataset.
    keeps : str
        What it needs of the training rows' own values in order to decide, if anything. ``refit`` says so.
    quick_params : mapping
        Parameters that make a fit short, for ``check_method``. The result need not be good.
    """

    id: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[str]
    follows_objective: ClassVar[bool] = True
    solves_rule: ClassVar[bool] = False
    shares_work: ClassVar[type | None] = None
    stacks_seeds: ClassVar[bool] = False
    control: ClassVar[bool] = False
    own_model: ClassVar[str] = ""
    retrains: ClassVar[bool] = True
    labels_by_rule: ClassVar[bool] = False
    only_for_training: ClassVar[tuple[str, ...]] = ()
    keeps: ClassVar[str] = ""
    quick_params: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if MethodTraits in cls.__bases__:  # The interface itself, whose hooks are the defaults.
            return
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cls.__name__)
        cls.id = vars(cls).get("id", words.lower().replace(" ", "-"))
        cls.title = vars(cls).get("title", words.capitalize())
        outcomes = vars(cls).get("outcomes", ("number",))
        if isinstance(outcomes, str) or not outcomes or not set(outcomes) <= set(get_args(OutcomeKind)):
            raise TypeError(f"outcomes must be a tuple of 'yes-or-no', 'number' or both, not {outcomes!r}.")
        if "decide" in vars(cls) and "follows_objective" not in vars(cls):
            cls.follows_objective = getattr(cls, "follows_cutoff", False)
        if "prepare_many" in vars(cls):
            cls.shares_work = cls
            cls.stacks_seeds = "prepare_splits" in vars(cls)
