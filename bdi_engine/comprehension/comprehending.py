"""Read a text with a model, and accept what was read."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from bdi_engine.beliefs.inputs import check_source_name, source_name
from bdi_engine.beliefs.loading import Loaded
from bdi_engine.comprehension.claims import claims_in
from bdi_engine.comprehension.namesakes import disambiguate
from bdi_engine.comprehension.prompt import most_statements, prompt_for
from bdi_engine.comprehension.reading import Claim, Outlook, Reading
from bdi_engine.comprehension.texts import Text, read_text_file, text_given
from bdi_engine.comprehension.trial import try_out
from bdi_engine.comprehension.vocabulary import vocabulary_for
from bdi_engine.deliberation.cost import charge
from bdi_engine.deliberation.model import FaultyAnswerError, Model, consult
from bdi_engine.errors import InputError
from bdi_engine.explain.english import quoted
from bdi_engine.journal.columns import Json
from bdi_engine.mind import Mind
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import RDF, Term, canonical, local_name
from bdi_engine.record.record import digest

_MOST_FAULTS = 8  # that are sent back at once


def named_text(
    file: str | os.PathLike[str] | None, text: str | None, source: str | None, home: Path
) -> tuple[str, Text, bool]:
    """Return the source's name, the text from the file or as given, and whether the user chose that name."""
    check_source_name(source)
    if file is not None and text is None:
        return source or source_name(Path(file), home), read_text_file(Path(file)), source is not None
    if file is not None or text is None:
        raise InputError("Give either a file or a text to read.")
    if source is None:
        raise InputError(
            "Standard input and texts need the name of their source (--source NAME, or source= in Python)."
        )
    return source, text_given(text, source), True


def read(mind: Mind, model: Model | None, source: str, text: Text, is_named: bool, same: bool | None = None) -> Reading:
    """Have a model read a text, and check its answer. Nothing is committed, and the store is not held meanwhile."""
    if model is None:
        raise InputError("Reading a text takes a model. Name one with --model, or model= in Python.")
    if mind.rehearsing:
        raise InputError("A text cannot be read in a rehearsal, which calls no model.")
    with mind.reading():
        mind.clock.now_for_writing(mind.record.clock)
        reading = Reading(source, text.digest, model.name, mind.record.namespace, prefixes=mind.record.prefixes())
        if earlier := _source_that_has(mind, text.digest):
            return replace(reading, read_before=earlier)
        _refuse_if_loaded(mind, source)
        vocabulary = vocabulary_for(text.content, mind.beliefs, mind.versions.current)
        now = mind.record.now.astimezone(mind.clock.zone)
    if not vocabulary.classes and len(vocabulary.properties) < 3:
        raise InputError(
            "The store knows no class or property to read the text into. Load an ontology or some data first."
        )

    asked_whose: set[Term] = set()

    def checked(answer: str) -> tuple[list[Claim], Outlook]:
        outlook = Outlook()
        with mind.rehearsal(), mind.writing():
            claims, faults = claims_in(answer, text, vocabulary, mind.beliefs)
            if claims and not faults:
                claims = disambiguate(claims, vocabulary, mind.beliefs.world, same, asked_whose)
                trial = try_out(mind, source, text.digest, claims)
                outlook, faults = trial.outlook, trial.faults
        if faults:
            more = [f"There are {len(faults) - _MOST_FAULTS} more faults."] * (len(faults) > _MOST_FAULTS)
            raise FaultyAnswerError(" ".join([*faults[:_MOST_FAULTS], *more]))
        return claims, outlook

    consultation = consult(model, prompt_for(text, vocabulary, f"{now:%A %Y-%m-%d %H:%M}"), checked)
    reading = replace(reading, attachments=text.attachments, cost=consultation.cost)
    if consultation.answer is None:
        return replace(reading, faults=tuple(consultation.faults))
    claims, outlook = consultation.answer
    if not is_named:
        _refuse_if_about_other_things(source, claims, outlook)
    return replace(reading, claims=tuple(claims), outlook=outlook, is_full=len(claims) >= most_statements(text))


def accept(mind: Mind, reading: Reading, person: str) -> Loaded:
    """Believe a reading if it still does to the world just what was shown."""
    if reading.faults:
        raise InputError(
            f"The reading of {printable(reading.source)} did not pass the checks, so it cannot be accepted."
        )
    if not person.strip():
        raise InputError("The name of who accepts is empty.")
    with mind.writing():
        if reading.store != mind.record.namespace:
            raise InputError("This reading was checked against another store. Read the text again for this one.")
        if not reading.claims or _source_that_has(mind, reading.digest):
            return Loaded(reading.source)
        _refuse_if_loaded(mind, reading.source)
        trial = try_out(mind, reading.source, reading.digest, list(reading.claims))
        if trial.faults or trial.outlook != reading.outlook:
            now = " ".join(trial.faults) or f"\n{replace(reading, outlook=trial.outlook)}\n"
            raise InputError(
                f"The world has changed since {printable(reading.source)} was read, and this is not what was shown: "
                f"{now.rstrip(' ')}\nNothing was accepted. Read the text again."
            )
        _justify(mind, trial.loaded.state, reading, person)
        return trial.loaded


def _justify(mind: Mind, state: Term, reading: Reading, person: str) -> None:
    """Record who read and who accepted, and each belief's passages.

    The passages hang on the beliefs, and so leave the store when those are erased or pruned.
    """
    record, belief_base = mind.record, mind.beliefs.belief_base
    record.journal.world_states.update(state, read_by=reading.model, accepted_by=person)
    mind.beliefs.sources.save(replace(mind.beliefs.sources.named(reading.source), is_text=True))
    charge(record, state, reading.cost)
    passages = {(s, p, canonical(o)): passage for s, p, o, passage in reading.claims}
    for belief in list(belief_base.generated_for(state)):
        quotes = [[*statement, passages[statement]] for statement in belief_base.belief(belief).statements]
        reasons = (f"The model {reading.model} read it in {reading.source}: {quoted(row[3])}" for row in quotes)
        justifications = tuple(dict.fromkeys(map(record.justification, reasons)))
        record.journal.beliefs.update(belief, passages=Json.of(quotes), justifications=justifications)


def _source_that_has(mind: Mind, text_digest: str) -> str | None:
    """Return the source whose current text has this digest. A forgotten or replaced text does not count."""
    loads = mind.record.journal.world_states.ordered("sequence", digest=digest(text_digest))
    sources = (mind.beliefs.sources.named(load.source) for load in loads)
    return next((source.name for source in sources if source.digest == digest(text_digest)), None)


def _refuse_if_about_other_things(source: str, claims: list[Claim], outlook: Outlook) -> None:
    """Refuse a text that would replace an unrelated one, as when two e-mails were saved under one name."""
    spoken_of = {term for claim in claims for term in claim.statement}
    for thing, predicate, *_ in outlook.ends:
        if predicate == RDF.type and thing not in spoken_of:
            raise InputError(
                f"{printable(source)} held another text before, and this one would end what that said of "
                f"{printable(local_name(thing))}. To keep both, read it with --source and a new name. "
                f"To replace the old text, read it with --source {printable(shlex.quote(source))}."
            )


def _refuse_if_loaded(mind: Mind, name: str) -> None:
    source = mind.beliefs.sources.named(name)
    if source.loads and not source.forgotten and not source.is_text:
        raise InputError(
            f"{printable(name)} is a source of RDF, and the text would end all that it says. Choose another --source."
        )
