"""Keys for what a search has read and for what a change touches. If the two share none, the search still holds.

Waiting desires store these keys, so they must never change.
"""

from collections.abc import Iterable
from functools import cache

from bdi_engine.attention.standing_out import Norm
from bdi_engine.beliefs.hub_index import HubIndex, Kind
from bdi_engine.rdf.terms import Term, Triple, is_literal
from bdi_engine.rdf.words import words_in
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG


def links_to(thing: Term) -> Term:
    return ENG[f"to/{digest(thing)}"]


def unusual_in(kind: Kind) -> Term:
    return ENG[f"crowd/{digest(*kind.link(''))}"]


def arrivals_in(kind: Kind) -> Term:
    return f"{unusual_in(kind)[:-1]}/latest>"


def of_word(word: str) -> Term:
    return ENG[f"word/{digest(word)}"]


def affected_keys(index: HubIndex, changed: Iterable[Triple], now: float) -> set[Term]:
    """Return the keys that changed statements affect. One more ordinary invoice does not affect its supplier."""
    index.keep()

    @cache
    def unusual(kind: Kind) -> set[Term]:
        profiles = (index.hub(kind) or {}).values()
        return {member for one in profiles for member in Norm(one, now).named}

    statements = list(changed)
    keys = {subject for subject, _, _ in statements}
    keys.update(of_word(word) for _, _, value in statements if is_literal(value) for word in words_in(value))
    members = {(Kind(value, predicate, True), subject) for subject, predicate, value in statements}
    for thing in {term for statement in statements for term in statement[::2] if not is_literal(term)}:
        members.update((kind, thing) for kind in index.kinds_with(thing, index.said_of(thing)))
    for kind, thing in members:
        if is_literal(kind.thing):
            continue
        if not index.is_hub(kind):
            keys.add(links_to(kind.thing))
        else:
            keys.add(unusual_in(kind) if thing in unusual(kind) else arrivals_in(kind))
    return keys
