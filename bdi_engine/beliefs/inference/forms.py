"""Gives a derived literal the form that it had in its premise or its rule, such as "1.50" for "1.5".

One that a rule calculated gets the decimal places of its operands.
"""

from collections.abc import Callable, Collection, Mapping

from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.definition.model import Rule
from bdi_engine.rdf.patterns.decimals import calculated_forms
from bdi_engine.rdf.terms import Term, Triple, canonical


def forms_of(
    derived: Mapping[Triple, Derivation], rules: Collection[Rule], as_given: Callable[[Triple], Triple]
) -> dict[Triple, Term]:
    """Return the form that a rule's template or a premise gives each literal, where that is not the store's."""
    patterns = {rule.iri: rule.when for rule in rules if rule.when.computed}
    written = {(rule.iri, canonical(atom.value)): atom.value for rule in rules for atom in rule.then.atoms}
    forms: dict[Triple, Term] = {}
    for statement, derivation in derived.items():
        value = statement[2]
        if value[0] == '"' and value[-1] == ">":
            carriers = (premise for premise in derivation.premises if premise[2] == value)
            copied = (forms.get(p, value) if p in derived else as_given(p)[2] for p in carriers)
            form = written.get((derivation.rule or "", value)) or next(copied, value)
            if form == value and derivation.values and (pattern := patterns.get(derivation.rule or "")):
                rows = [(*p[:2], forms.get(p, p[2])) if p in derived else as_given(p) for p in derivation.premises]
                places = pattern.places(derivation.values, {canonical(row[2]): row[2] for row in rows}, rows)
                form = calculated_forms(derivation.values, places).get(value, value)
            if form != value:
                forms[statement] = form
    return forms
