"""`validate`: of a store, of documents, or of an agent file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.agent import Agent
from bdi_engine.beliefs.inputs import read_inputs
from bdi_engine.cli.options import Contexts, InputFormat, Now, OwlRl, Store, Timezone, context_copies
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.running import inputs_of
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import Exit, say
from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import DefinitionError, InputError
from bdi_engine.rdf.terms import Triple
from bdi_engine.record.validation import Validation, validate_triples
from bdi_engine.record.vocabulary import ENG


def validate(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="RDF files, or one agent file. Default: the store.")
    ] = None,
    owl_rl: OwlRl = False,
    input_format: InputFormat = None,
    contexts: Contexts = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Check the store, RDF files or an agent file for problems.

    A store or a document is checked against the SHACL shapes and the competency questions, and for contradictions.
    """
    if not files:
        if input_format or contexts:
            raise InputError("--input-format and --context say how to read files, and no file is given.")
        with (
            Progress("Checking") as progress,
            open_existing(store, now, timezone, read_only=True, progress=progress) as agent,
        ):
            validation = agent.validate(owl_rl=owl_rl)
        return _verdict(validation)

    inputs, copies = inputs_of(files), context_copies(contexts)
    source = "standard input" if Path("-") in files else None
    contents = read_inputs(inputs, Path.cwd(), None, source, input_format, copies).values()
    triples = [triple for each in contents for content in each for triple in content.document().triples]
    if _defines_an_agent(triples):
        return _check_agent_file(inputs)
    # Contradictions show once the files are the world of an agent, which draws their consequences.
    with Agent(now=now, timezone=timezone) as agent, Progress("Checking"):
        agent.load(*inputs, source=source, input_format=input_format, contexts=copies)
        document, world = validate_triples(triples, agent.now, agent.clock.zone), agent.validate(owl_rl=owl_rl)
    findings = [*document.findings, *world.findings]
    return _verdict(replace(world, nodes_checked=document.nodes_checked, answers=document.answers, findings=findings))


def _verdict(validation: Validation) -> Exit:
    say(validation)
    return Exit.AT_REST if validation.ok else Exit.PROBLEMS


def _defines_an_agent(triples: list[Triple]) -> bool:
    """Return whether these are an agent file's triples. An exported record has plans too, but also eng:definition."""
    predicates = {predicate for _, predicate, _ in triples}
    return ENG.definition not in predicates and not predicates.isdisjoint((ENG.tasks, ENG.when, ENG.actions))


def _check_agent_file(inputs: list[Path | bytes]) -> Exit:
    file, *others = inputs
    if others or isinstance(file, bytes):
        raise InputError("Validate an agent file alone, by its path. To try it on data: bdi run AGENT FILE --dry-run")
    try:
        read_agent(file)
    except DefinitionError as faults:
        say(faults)
        return Exit.PROBLEMS
    say(f"Nothing is wrong with the definition in {file}. `bdi run --dry-run` also checks its actions.")
    return Exit.AT_REST
