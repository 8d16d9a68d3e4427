"""Takes alerts and acknowledgements. Start it with `uvicorn app:app`, and the explorer is at /bdi/."""

from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

from fastapi import FastAPI, HTTPException
from pydantic import AwareDatetime, BaseModel, StringConstraints

from bdi_engine import Agent

PREFIXES = "PREFIX ops: <https://example.org/ops#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,80}$")]  # so it is safe in Turtle and SPARQL


class Alert(BaseModel):
    id: Name
    service: Name
    symptom: Name
    at: AwareDatetime


@asynccontextmanager
async def lifespan(app: FastAPI):
    async with Agent(Path(__file__).with_name("agent.ttl"), store=".bdi").live() as agent:
        app.state.agent = agent
        app.mount("/bdi", agent.asgi)
        yield


app = FastAPI(lifespan=lifespan)


@app.post("/alerts", status_code=204)
async def take_alert(alert: Alert) -> None:
    """Answers once the alert is stored. Sending it again does no harm."""
    facts = f"""ops:alert-{alert.id} a ops:Alert ; ops:service "{alert.service}" ; ops:symptom "{alert.symptom}" ;
        ops:at "{alert.at.isoformat()}"^^xsd:dateTime ."""
    await app.state.agent.load(text=PREFIXES + facts, source="alerts", append=True)


@app.post("/incidents/{id}/{answer}", status_code=204)
async def take_answer(id: Name, answer: Literal["acknowledged", "closed"], by: Name) -> None:
    if not await app.state.agent.query(f"ASK {{ ops:incident-{id} ops:affects [] }}"):
        raise HTTPException(404, "There is no such incident.")
    fact = f'ops:incident-{id} ops:{answer}By "{by}" .'
    await app.state.agent.load(text=PREFIXES + fact, source="people", append=True)
