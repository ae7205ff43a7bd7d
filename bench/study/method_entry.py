"""The methods and classifiers of a study, with the settings to try."""

from typing import Annotated, Any

from pydantic import Field, field_serializer, model_validator

from evenhand.methods import Method
from evenhand.methods.spec import parse_spec
from evenhand.reports.formats.markup import Wording
from evenhand.reports.tables.spec import Strict, id_of

Space = dict[str, Annotated[list[Any], Field(min_length=1)]]
"""The values to try for each parameter."""

SET_BY_THE_RUN = {"random_state": "--seeds", "device": "--device"}


class MethodEntry(Strict):
    """A method with fixed ``params``.

    ``grid`` adds every combination of its values, and ``sweep`` the method's own strengths. Validation rows choose
    among the strengths and the values in ``tune``. ``tune = true`` takes the space that the method declares.
    An entry with a ``title`` stands apart from the method's other entries.
    """

    id: str
    title: Wording = ""
    params: dict[str, Any] = Field(default_factory=dict)
    grid: Space = Field(default_factory=dict)
    sweep: bool = False
    tune: Space | bool = False
    given: type[Method] | None = Field(default=None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            name, params = parse_spec(entry)
            return {"id": name, "params": params}
        if isinstance(entry, dict) and isinstance(entry.get("id"), type):
            return entry | {"id": id_of(entry["id"]), "given": entry["id"]}
        if isinstance(entry, type) and issubclass(entry, Method):
            return {"id": entry.id, "given": entry}
        if isinstance(entry, Method):
            defaults = type(entry)().get_params(deep=False)
            changed = {
                name: value
                for name, value in entry.get_params(deep=False).items()
                # Even a default constraint is kept, since a study would aim an open one at its criteria.
                if name == "constraint" or (name not in SET_BY_THE_RUN and value != defaults[name])
            }
            return {"id": entry.id, "params": changed, "given": type(entry)}
        return entry


class ClassifierEntry(Strict):
    """A classifier whose ``id`` is a name, an import path or an object. Validation rows choose among ``tune``."""

    id: Any
    title: Wording = ""
    tune: Space = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, entry: Any) -> Any:
        return entry if isinstance(entry, dict | cls) else {"id": entry}

    @field_serializer("id")
    def _as_text(self, classifier: Any) -> str:
        return str(classifier)
