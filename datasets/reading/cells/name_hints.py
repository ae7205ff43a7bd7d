"""What a column's name hints at. A hint never decides alone: the values must agree with it."""

import re

_PERSON = (
    "person|individual|customer|cust|client|patient|student|pupil|employee|emp|staff|worker|member|user|applicant"
    "|candidate|borrower|respondent|participant|subject|defendant|inmate|holder|tenant|claimant|resident"
)
_RECORD = "row|record|case|loan|order|account|acct|application|invoice|policy|claim|card|tax|serial|ref"
_NUMBER = "id|no|nr|nbr|num|number|code|key|ref"
_PRIVATE = "ssn|nino|iban|mrn|passport|e_?mail|phone|telephone|tel|mobile|tax|national|social_security|nhs"
_THING = (
    "town|city|village|zip|zipcode|postcode|postal|county|district|tract|area|region|state|province|country|puma"
    "|municipality|neighbou?rhood|place|location|site|branch|store|office|school|hospital|department|team|company"
    "|employer|job|title|occupation|role|position|product|language|nationality|ethnicity|ancestry|diag|diagnosis"
    "|borough|suburb|parish|ward|metro|clinic|course|profession|industry|sector"
    "|ort|stadt|gemeinde|kreis|plz|beruf|ville|commune|ciudad|municipio|cidade|comune|gemeente"
)
_AMOUNT = (
    "income|salary|wages?|pay|earnings|amount|amt|balance|price|cost|value|revenue|debt|principal|total|limit|assets"
    "|savings|rent|fee|payment|budget|sales|population|weight|score|count|age|time|timestamp|epoch|at|seconds"
    "|turnover|profit|expenses?|spend|gdp|worth|mortgage|deposits?|volume|bytes"
)


class NameHints:
    """The hints in a column's name, whose words may be joined in any way.

    Examples
    --------
    >>> [NameHints(name).is_identifier for name in ("customerid", "Employee Number", "paid", "number of visits")]
    [True, True, False, False]
    """

    def __init__(self, name: object) -> None:
        self.words = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))

    @property
    def is_person(self) -> bool:
        """Whether it names a person's own number or full name, as ``patient_nbr`` does."""
        return self._has(
            rf"^({_PERSON})$|(^|_)({_PERSON})_?({_NUMBER}|name)$|^id_?({_PERSON})$|^(full_?)?name$|^[pu]?id$"
            rf"|^(?!tax$|national$)({_PRIVATE})(_?({_NUMBER}|address))?$"
        )

    @property
    def has_two_meanings(self) -> bool:
        """Whether it names a person in some tables and not in others. ``staff`` is often a count."""
        return self._has(r"^(subject|staff|mobile)$")

    @property
    def is_full_name(self) -> bool:
        """Whether it names a person's name, which namesakes share."""
        return self.is_person and self._has(r"name$")

    @property
    def is_part_of_name(self) -> bool:
        """Whether it names a first name, a last name or a street address, which different people can share."""
        return self._has(
            r"^(first|last)$|(^|_)(first|last|given|family|middle|sur|fore)_?name$|^(home_|street_)?address$"
        )

    @property
    def is_identifier(self) -> bool:
        """Whether it names the number of a person or of anything else."""
        ending = rf"(^|_)({_NUMBER}|uuid|account|acct|ssn|phone|mobile)$|^id_|^({_RECORD})({_NUMBER})$|nummer$"
        return self.is_person or self._has(ending)

    @property
    def is_shared(self) -> bool:
        """Whether it names what many people have in common, such as a town or a job."""
        return self._has(rf"(^|_)({_THING})s?(_|\d|$)") and not self.is_person

    @property
    def is_amount(self) -> bool:
        """Whether it names a quantity."""
        return (self._has(rf"(^|_)({_AMOUNT})(_|\d|$)") or self.is_date) and not self.is_identifier

    @property
    def is_date(self) -> bool:
        """Whether it names a point in time."""
        return self._has(r"(^|_)(date(_|\d|$)|(at|created|updated|modified|opened|closed|ts|unix)(_on|_utc)?$)")

    @property
    def is_lifelong(self) -> bool:
        """Whether it names what hardly ever differs between two rows about one person."""
        return self.is_birth_date or self._has(r"^(sex|gender|birth_?year|year_of_birth)$")

    @property
    def is_birth_date(self) -> bool:
        return self._has(r"^(dob|birth_?(date|day)|date_of_birth)$")

    @property
    def is_age(self) -> bool:
        return self.words == "age"

    @property
    def is_about_age(self) -> bool:
        """Whether it names what follows from a birth date, such as ``age_band``."""
        return self._has(r"(^|_)(age|dob|birth|born|generation|cohort)")

    def _has(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None
