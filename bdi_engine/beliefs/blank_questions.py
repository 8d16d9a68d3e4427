"""The refusals that ask a person whether a new node is one that the agent has acted on."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import islice

from bdi_engine.errors import InputError
from bdi_engine.rdf.blank_matching import BlankNodeDescriptions
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import Term, local_name

_MOST_SHOWN = 10


def same_or_another(
    source: str,
    pairs: Mapping[Term, Term],
    new: BlankNodeDescriptions,
    earlier: Callable[[Term], BlankNodeDescriptions],
    prefixes: dict[str, str],
) -> InputError:
    """Return the error that shows each new node beside its look-alike, and asks for --same or --another."""
    rows = (
        f"\n  was {_show(earlier(that), that, prefixes)}\n  now {_show(new, this, prefixes)}"
        for this, that in pairs.items()
    )
    more = f"\n  and {len(pairs) - _MOST_SHOWN:,} more" if len(pairs) > _MOST_SHOWN else ""
    return InputError(
        f"{printable(source)} has a new blank node that looks like one that the agent has acted on:"
        f"{''.join(islice(rows, _MOST_SHOWN))}{more}\n"
        "Load it with --same if that is the same thing, or with --another if the agent is to act on it too "
        "(same=true or same=false in Python and over HTTP). The answer holds for every pair. To tell them apart "
        "without being asked, give such things a class with a key: ex:Invoice owl:hasKey ( ex:number ) ."
    )


def newly_named(
    source: str, name: Term, node: Term, old: BlankNodeDescriptions, prefixes: dict[str, str]
) -> InputError:
    """Return the error for a load that gives an IRI to a blank node that the agent has acted on."""
    return InputError(
        f"{printable(source)} gives the IRI {printable(shorten(name, prefixes))} to what was a blank node that the "
        f"agent has acted on:\n  {_show(old, node, prefixes)}\n"
        "Under that name the agent would act on it again. Leave it without an IRI for as long as it is listed like "
        "this, or load it with --another (same=false in Python and over HTTP) if the agent is to act on it too."
    )


def _show(outlines: BlankNodeDescriptions, node: Term, prefixes: dict[str, str]) -> str:
    if node not in outlines.nodes:
        return "one with the same number, which is no longer listed"
    parts = defaultdict(list)
    for name, value in sorted(outlines.values.get(node, ())):
        parts[name].append(shorten(value, prefixes))
    for name, child in sorted(outlines.children.get(node, ())):
        inner = (f"{local_name(p)} {shorten(v, prefixes)}" for p, v in sorted(outlines.values.get(child, ())))
        parts[name].append(f"[ {' ; '.join(inner)} ]")
    said = " ; ".join(f"{local_name(name)} {', '.join(values)}" for name, values in parts.items())
    owners = ", ".join(shorten(owner, prefixes) for owner in outlines.owners(node))
    return printable(f"[ {said} ]{f' of {owners}' if owners else ''}")
