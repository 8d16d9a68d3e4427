"""How tests read an answer."""


def says(answer, *phrases):
    """Asserts that the phrases come in this order."""
    text, place = str(answer), 0
    for phrase in phrases:
        assert phrase in text[place:], f"{phrase!r} is missing, or out of order, in:\n{text}"
        place = text.index(phrase, place) + len(phrase)


def goal(when, context="", tasks='[ eng:assert "?x :done true" ]', more="", plan=""):
    """One goal for each `?x`, with one plan."""
    return f"""
    :Tend a bdi:Goal ; eng:forEach "?x" ; eng:when '''{when}''' {more and ";"} {more} .
    :Act a bdi:Plan ; bdi:addresses :Tend ; {context and f"eng:context '''{context}''' ;"} {plan and f"{plan} ;"}
        eng:tasks ( {tasks} ) .
    """
