"""The tools. None takes a path or an address, so a client can make the server read no file and call no host."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StrictBool

from bdi_engine.agent import Agent
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.errors import InputError
from bdi_engine.intentions.quorums import UnverifiedName
from bdi_engine.server.mcp import answers
from bdi_engine.server.mcp.tool_handler import ToolHandler

Tool: TypeAlias = Callable[..., Awaitable[str]]
Thing = Annotated[str, Field(description="An IRI, a prefixed name or a local name, such as INV-42.")]
Reason = Annotated[str, Field(description="Why. It is kept in the record, and quoted in explanations.")]
At = Annotated[str | None, Field(description="As of what was true at this ISO date, or date and time.")]
Time = Annotated[str | None, Field(description="An ISO date, or date and time.")]
Fingerprint = Annotated[
    str | None, Field(description="From the command that status suggests. Default: the one that you were last shown.")
]

_BY = UnverifiedName("an MCP client")  # never a name of the client's choosing, which could pass for a person's


class Tools:
    """Each public method is a tool. Its docstring is sent to the client's model as the description."""

    def __init__(self, handler: ToolHandler) -> None:
        self._handler = handler
        self._shown: answers.Fingerprints = {}

    async def status(self, limit: Annotated[int, Field(ge=1, le=200, description="Of each kind.")] = 20) -> str:
        """What is open and what it waits for, with the guidance and options of each open decision. Start here."""
        return await self._show("status", limit=limit)

    async def query(
        self,
        sparql: Annotated[str, Field(description="SELECT, ASK, CONSTRUCT or DESCRIBE. Known prefixes need no PREFIX.")],
        scope: Annotated[Literal["all", "world", "record"], Field(description="What the default graph holds.")] = "all",
        at: At = None,
        known_at: Annotated[str | None, Field(description="As of what the agent believed at this time.")] = None,
        limit: Annotated[int, Field(ge=1, le=10_000, description="How many rows to show.")] = 100,
    ) -> str:
        """Ask in SPARQL 1.1 about the world that the agent believes in, and its record. The answer is a table."""
        return await self._handler.read(answers.table, sparql, limit, scope=scope, at=at, known_at=known_at)

    async def explain(self, thing: Thing) -> str:
        """Why something was done or is believed: from the effect, back through the choice to the source."""
        return await self._show("explain", thing, across=False)

    async def why_not(self, thing: Thing, at: At = None) -> str:
        """Why no goal or plan was taken up for a thing."""
        return await self._show("why_not", thing, at=at)

    async def load(
        self,
        text: Annotated[str, Field(min_length=1, description="The RDF itself, with its prefixes. Not a path or URL.")],
        source: Annotated[str, Field(description="A name for where it comes from.")],
        append: Annotated[bool, Field(description="Keep what this source said before and does not say now.")] = False,
        format: Literal["turtle", "trig", "ntriples", "nquads", "rdfxml", "jsonld"] = "turtle",
        valid_from: Time = None,
        valid_until: Time = None,
        same: Annotated[
            StrictBool | None,
            Field(description="Only once a load has asked: is the blank node the look-alike? If false, it acts again."),
        ] = None,
    ) -> str:
        """Tell the agent statements. Unless `append` is true, they replace all that this source said before."""
        if len(text.encode(errors="replace")) > (limits := self._handler.limits).bytes:
            raise InputError(f"The text is larger than the limit of {limits.size:,} MB. Split it.")
        loaded = await self._handler.write(
            lambda agent: agent.load(
                text=text,
                source=source,
                append=append,
                input_format=format,
                valid_from=valid_from,
                valid_until=valid_until,
                same=same,
            )
        )
        return str(loaded[0])

    async def run(
        self, dry_run: Annotated[bool, Field(description="Show what would be done; call and store nothing.")] = False
    ) -> str:
        """Let the agent reason and act until nothing is left to do. Its actions have real effects."""
        return str(await self._handler.run(dry_run=dry_run))

    async def decide(
        self,
        thing: Thing,
        plan: Annotated[str, Field(description="An option that status lists.")],
        reason: Reason,
        fingerprint: Fingerprint = None,
    ) -> str:
        """Choose a plan for a desire that waits for a decision. The next run acts on it."""
        return await self._answer("decide", thing, fingerprint, plan=plan, reason=reason)

    async def approve(self, thing: Thing, reason: Reason, fingerprint: Fingerprint = None) -> str:
        """Approve the calls that status shows, with the values that it shows. The next run makes them."""
        return await self._answer("approve", thing, fingerprint, reason=reason)

    async def reject(self, thing: Thing, reason: Reason, fingerprint: Fingerprint = None) -> str:
        """Reject the plan or step that waits for approval. A plan is an option again once its values change."""
        return await self._answer("reject", thing, fingerprint, reason=reason)

    async def retry(
        self,
        thing: Thing,
        reason: Reason,
        again: Annotated[
            StrictBool, Field(description="Make a call that stands a SECOND time, as by paying twice.")
        ] = False,
        fingerprint: Fingerprint = None,
    ) -> str:
        """Give a failed or unconfirmed desire another try. Without `again`, no call that stands is repeated."""
        return await self._answer("retry", thing, fingerprint, again=again, reason=reason)

    async def resolve(
        self,
        thing: Thing,
        done: Annotated[bool, Field(description="Whether the call happened.")],
        reason: Reason,
        results: Annotated[
            dict[str, str] | None, Field(description="What the call returned, by name, as text.")
        ] = None,
        fingerprint: Fingerprint = None,
    ) -> str:
        """Say whether a call in doubt happened. Find out first: a wrong 'no' can make it happen twice."""
        return await self._answer("resolve", thing, fingerprint, done=done, results=results, reason=reason)

    async def _show(self, verb: str, *arguments: str, **options: object) -> str:
        text, shown = await self._handler.read(answers.trace, verb, *arguments, **options)
        self._shown |= shown
        return text

    async def _answer(self, verb: str, thing: str, fingerprint: str | None, **said: object) -> str:
        """Record an answer. Models omit optional arguments, so the fingerprint defaults to the last one shown."""

        def answer(agent: Agent) -> object:
            with agent._mind.reading():
                shown = self._shown.get((verb, find_thing(agent._mind.record, thing)))
            return getattr(agent, verb)(thing, by=_BY, fingerprint=fingerprint or shown, **said)

        return str(await self._handler.write(answer))
