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
)
_AMOUNT = (
    "income|salary|wages?|pay|earnings|amount|amt|balance|price|cost|value|revenue|debt|principal|total|limit|assets"
    "|savings|rent|fee|payment|budget|sales|population|weight|score|count|age|time|timestamp|date|epoch|at|seconds"
)


class Name:
    """The hints in a column's name, whose words may be joined in any way.

    Examples
    --------
    >>> [Name(name).is_identifier for name in ("customerid", "Employee Number", "paid", "number of visits")]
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
    def is_part_of_name(self) -> bool:
        """Whether it names a first name, a last name or a street address, which different people can share."""
        return self._has(
            r"^(first|last)$|(^|_)(first|last|given|family|middle|sur|fore)_?name$|^(home_|street_)?address$"
        )

    @property
    def is_identifier(self) -> bool:
        """Whether it names the number of a person or of anything else."""
        ending = rf"(^|_)({_NUMBER}|uuid|account|acct|ssn|phone|mobile)$|^id_|^({_RECORD})({_NUMBER})$"
        return self.is_person or self._has(ending)

    @property
    def is_shared(self) -> bool:
        """Whether it names what many people have in common, such as a town or a job."""
        return self._has(rf"(^|_)({_THING})s?(_|\d|$)") and not self.is_person

    @property
    def is_amount(self) -> bool:
        """Whether it names a quantity."""
        return self._has(rf"(^|_)({_AMOUNT})(_|\d|$)") and not self.is_identifier

    @property
    def is_lifelong(self) -> bool:
        """Whether it names what hardly ever differs between two rows about one person."""
        return self._has(r"^(sex|gender|dob|birth_?(date|year|day)|(date|year)_of_birth)$")

    def _has(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None
