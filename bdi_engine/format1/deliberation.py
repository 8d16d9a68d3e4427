"""Turns the entries that format 1 kept for deliberation, in its index graph and header, into rows."""

from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Graph
from bdi_engine.record.importing import ImportedRdf


def convert(index: Graph, rdf: ImportedRdf, journal: Journal) -> None:
    """Move these entries out of the index, and into the journal."""
