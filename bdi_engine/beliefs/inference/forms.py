"""Gives a derived literal the form that it had in its premise or its rule, such as "1.50" for "1.5"."""

from collections.abc import Callable, Iterable, Mapping

from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.definition.model import Rule
from bdi_engine.rdf.terms import Term, Triple, canonical


def forms_of(
    derived: Mapping[Triple, Derivation], rules: Iterable[Rule], as_given: Callable[[Triple], Triple]
) -> dict[Triple, Term]:
    """Return the form that a rule's template or a premise gives each literal, where that is not the store's."""
    written = {(rule.iri, canonical(atom.value)): atom.value for rule in rules for atom in rule.then.atoms}
    forms: dict[Triple, Term] = {}
    for statement, derivation in derived.items():
        value = statement[2]
        if value[0] == '"' and value[-1] == ">":
            carriers = (premise for premise in derivation.premises if premise[2] == value)
            copied = (forms.get(p, value) if p in derived else as_given(p)[2] for p in carriers)
            form = written.get((derivation.rule or "", value)) or next(copied, value)
            if form != value:
                forms[statement] = form
    return forms
