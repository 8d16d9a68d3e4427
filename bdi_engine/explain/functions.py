"""How SPARQL's operators, functions and aggregates are said. The numbers in braces stand for their arguments."""

from bdi_engine.rdf.patterns.calendars import ADD_BUSINESS_DAYS, IS_BUSINESS_DAY, WEEKDAY
from bdi_engine.rdf.patterns.schedules import IS_SCHEDULED

OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
AMOUNTS = {
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "=": "is",
    "!=": "is not",
}
TIMES = {**AMOUNTS, "<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
ARITHMETIC = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
AGGREGATES = {
    "MAX": "the highest",
    "MIN": "the lowest",
    "SUM": "the total",
    "AVG": "the average",
    "COUNT": "the count of",
    "SAMPLE": "one",
    "GROUP_CONCAT": "the joined text of every",
}
# What is said if a test is true, and if it is false. The key has the number of arguments.
TESTS = {
    ("CONTAINS", 2): ("{0} contains {1}", "{0} does not contain {1}"),
    ("STRSTARTS", 2): ("{0} starts with {1}", "{0} does not start with {1}"),
    ("STRENDS", 2): ("{0} ends with {1}", "{0} does not end with {1}"),
    ("REGEX", 2): ("{0} matches {1}", "{0} does not match {1}"),
    ("REGEX", 3): ("{0} matches {1} with the flags {2}", "{0} does not match {1} with the flags {2}"),
    ("LANGMATCHES", 2): ("{0} is within the language {1}", "{0} is not within the language {1}"),
    ("SAMETERM", 2): ("{0} is the same as {1}", "{0} is not the same as {1}"),
    ("ISIRI", 1): ("{0} is an IRI", "{0} is not an IRI"),
    ("ISURI", 1): ("{0} is an IRI", "{0} is not an IRI"),
    ("ISBLANK", 1): ("{0} is a blank node", "{0} is not a blank node"),
    ("ISLITERAL", 1): ("{0} is a literal", "{0} is not a literal"),
    ("ISNUMERIC", 1): ("{0} is a number", "{0} is not a number"),
    (IS_BUSINESS_DAY, 2): ("{0} is a business day in {1}", "{0} is not a business day in {1}"),
    (IS_SCHEDULED, 1): ("the schedule {0} has come round", "the schedule {0} has not yet come round"),
    (IS_SCHEDULED, 2): ("{1} is the latest time of the schedule {0}", "{1} is not the latest time of the schedule {0}"),
}
# Any other function is written as a call, such as `md5(name)`.
FUNCTIONS = {
    ("NOW", 0): "now",
    ("-", 1): "minus {0}",
    ("+", 1): "plus {0}",
    ("STR", 1): "the text of {0}",
    ("STRLEN", 1): "the length of {0}",
    ("UCASE", 1): "{0} in upper case",
    ("LCASE", 1): "{0} in lower case",
    ("LANG", 1): "the language of {0}",
    ("DATATYPE", 1): "the datatype of {0}",
    ("ABS", 1): "the absolute value of {0}",
    ("ROUND", 1): "{0} rounded",
    ("CEIL", 1): "{0} rounded up",
    ("FLOOR", 1): "{0} rounded down",
    ("YEAR", 1): "the year of {0}",
    ("MONTH", 1): "the month of {0}",
    ("DAY", 1): "the day of {0}",
    (WEEKDAY, 1): "the weekday of {0}",
    (ADD_BUSINESS_DAYS, 3): "{0} plus {1} business days in {2}",
    ("HOURS", 1): "the hour of {0}",
    ("MINUTES", 1): "the minute of {0}",
    ("SECONDS", 1): "the second of {0}",
    ("STRBEFORE", 2): "the part of {0} before {1}",
    ("STRAFTER", 2): "the part of {0} after {1}",
    ("COALESCE", 2): "{0} or else {1}",
}
