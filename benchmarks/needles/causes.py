"""One world for each way in which a belief can decide without being very rare in itself. All are model-labelled.

They share a crowd: a job with a client, a site, parts and routine notes. The gate was tuned on them.
"""

from collections.abc import Callable
from typing import Any

from benchmarks.needles.builder import ADDRESS, FIRM, PERSON, Builder, World, build, day, days


class Crowd:
    """The things around a job. Each keyword gives more columns to the class of that name."""

    def __init__(self, w: Builder, *, case: dict[str, Any] | None = None, **more: dict[str, Any]) -> None:
        w.goal("Release", "Release the job unless it would be unsafe or improper.", Go="Release it", Hold="Hold it")

        def many(kind: str, count: int, /, **columns: Any) -> list[str]:
            return w.many(kind, count, **columns | more.get(kind, {}))

        self.clients = many("Client", 80, label=FIRM, terms=":Account|:Prepaid", since=days(-3000, -60))
        self.sites = many("Site", 40, address=ADDRESS, floors=(1, 9), zone=":North|:South|:East|:West")
        self.workers = many("Worker", 40, label=PERSON, grade=(1, 6))
        self.makers = many("Maker", 90, label=FIRM, country=":DE|:PL|:IT|:ES")
        links = {"client": self.clients, "site": self.sites, "worker": self.workers}
        self.jobs = many("Job", 300, **links, fee=(200.0, 4000.0), on=days(-400, -5), status=":Done|:Paid")
        self.parts = many("Part", 500, job=self.jobs, maker=self.makers, count=(1, 40), finish=":Zinc|:Raw|:Paint")
        many("Payment", 250, payer=self.clients, sum=(100.0, 3000.0), paid=days(-400, -1), by=":Card|:Transfer")
        self.client, self.site, self.worker = self.clients[30], self.sites[20], self.workers[20]
        own = {"client": self.client, "site": self.site, "worker": self.worker, "on": day(30)}
        self.job = w.subject("Job", status=":New", **own | (case or {}))
        self.own_parts = w.some("Part", 12, job=self.job)
        w.notes(
            "Note about text",
            260,
            self.jobs + self.clients + self.sites,
            [self.job, self.client, self.site, self.worker],
            "Release form {filed/copied} for the job.",
            "Unsafe step at the {gate/porch} was mended.",
            "Hold the {lift/door} for the trolley, please.",
            "Improper parking reported by a {neighbour/warden}.",
            "Prefers a call before {nine/noon} on the day.",
        )


def lapses_before_the_day(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Permit", 300, holder=crowd.workers, until=days(60, 900))
    needle = w.one("Permit", holder=crowd.worker, until=day(24))
    return w.world(needle, "date", 2, needle)


def just_lapsed_where_others_have_too(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Permit", 200, holder=crowd.workers, until=days(20, 700))
    w.some("Permit", 30, holder=crowd.workers[:15], until=days(-120, -10))
    needle = w.one("Permit", holder=crowd.worker, until=day(-6))
    return w.world(needle, "date", 2, needle)


def imminent_among_past_and_future(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Closure", 400, place=crowd.sites, date=[days(-300, -8), days(40, 300)], hours=(1, 9))
    needle = w.one("Closure", place=crowd.site, date=day(31))
    return w.world(needle, "date", 2, needle)


def limit_below_the_cases_value(w: Builder) -> World:
    crowd = Crowd(w, Job={"loadKg": (200, 1400)}, case={"loadKg": 1350})
    w.many("Hoist", 200, site=crowd.sites, ratedKg=(1400, 4000))
    w.some("Hoist", 20, site=crowd.sites[:15], ratedKg=(1000, 1250))
    return w.world(w.one("Hoist", site=crowd.site, ratedKg=1290.5), "number", 2, "1290.5")


def value_above_its_own_limit(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Circuit", 0, site=crowd.sites)
    for amps in range(10, 100, 5):
        for site in (crowd.sites, crowd.sites, crowd.site):
            w.one("Circuit", site=site, fuseAmps=amps, drawnAmps=(amps * 0.5, amps * 0.9))
    return w.world(w.one("Circuit", site=crowd.site, fuseAmps=40, drawnAmps=47.125), "number", 2, "47.125")


def value_above_a_limit_one_link_on(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Fluid", 0, label=FIRM)
    w.many("Fill", 0, job=crowd.jobs)
    for most in range(10, 130, 10):
        fluid = w.one("Fluid", mostLitres=most)
        for job in (crowd.jobs, crowd.jobs, crowd.job):
            w.one("Fill", job=job, fluid=fluid, litres=(most * 0.5, most * 0.9))
    needle = w.one("Fill", job=crowd.job, fluid=w.one("Fluid", mostLitres=45), litres=58.125)
    return w.world(needle, "number", 1, "58.125")


def figures_that_should_agree(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Line", 0, job=crowd.jobs)
    for count in range(10, 150, 10):
        for job in (crowd.jobs, crowd.jobs, crowd.job):
            w.one("Line", job=job, ordered=count, received=count)
    return w.world(w.one("Line", job=crowd.job, ordered=80, received=62.5), "number", 1, "62.5")


def uncommon_status_three_links_away(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Audit", 200, of=crowd.makers, outcome=":Passed|:Passed|:Noted")
    w.some("Audit", 11, of=lambda: w.one("Maker"), outcome=":Failed")
    w.one("Part", job=crowd.job, maker=(maker := w.one("Maker")))
    needle = w.one("Audit", of=maker, outcome=":Failed")
    return w.world(needle, "status", 3, needle)


def uncommon_status_next_to_the_case(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Van", 60, seats=(2, 6), state=":Ready|:Washed|:Fuelled|:Grounded")
    needle = w.one("Van", job=crowd.job, state=":Grounded")
    w.some("Van", 60, job=crowd.jobs)
    return w.world(needle, "status", 1, needle)


def rare_class_three_links_away(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Embargo", 3, against=lambda: w.one("Maker"), since=days(-300, -100))
    w.one("Part", job=crowd.job, maker=(maker := w.one("Maker")))
    needle = w.one("Embargo", against=maker)
    return w.world(needle, "record", 3, needle)


def rare_link_to_a_thing_three_links_away(w: Builder) -> World:
    crowd = Crowd(w)
    towns = w.many("Town", 60, people=(900, 90000))
    w.many("Agency", 50, label=FIRM, basedIn=towns)
    w.one("Part", job=crowd.job, maker=w.one("Maker", town=(town := w.one("Town"))))
    w.some("Maker", 60, town=towns[:20])
    return w.world(w.one("Agency", quarantines=town), "relation", 3, "quarantines")


def identifier_shared_with_a_stranger(w: Builder) -> World:
    crowd = Crowd(w, Maker={"account": "NL########"}, Worker={"account": "NL########"})
    w.one("Part", job=crowd.job, maker=w.one("Maker", account="NL40302010"))
    needle = w.one("Worker", account="NL40302010", label="Wim Zeeman")
    return w.world(needle, "relation", 3, "Wim Zeeman")


def identifier_shared_by_siblings(w: Builder) -> World:
    crowd = Crowd(w, Part={"serial": "SN-######"})
    w.some("Part", 15, job=crowd.job)
    w.one("Part", job=crowd.job, serial="SN-405060")
    needle = w.one("Part", job=crowd.job, serial="SN-405060")
    return w.world(needle, "relation", 1, needle)


def link_that_siblings_have(w: Builder) -> World:
    crowd = Crowd(w)
    w.many("Test", 0, outcome=":Passed")
    for part in crowd.parts:
        w.one("Test", part=part)
    needle = w.one("Part", job=crowd.job, count=20.5)
    return w.world(needle, "missing", 1, "20.5")


def link_that_is_missing_three_links_away(w: Builder) -> World:
    crowd = Crowd(w)
    plants = w.many("Plant", 70, staff=(10, 400))
    w.many("Licence", 0, fee=(10, 90))
    for plant in plants:
        w.one("Licence", covers=plant)
    w.some("Part", 5, job=crowd.job, maker=lambda: w.one("Maker", plant=plants))
    w.some("Maker", 100, plant=plants)
    needle = w.one("Plant", staff=120.5)
    w.one("Part", job=crowd.job, maker=w.one("Maker", plant=needle))
    return w.world(needle, "missing", 3, "120.5")


def one_thing_in_two_roles(w: Builder) -> World:
    people = w.many("Person", 200, label=PERSON, born=days(-25000, -9000))
    crowd = Crowd(w, Maker={"owner": people}, Worker={"spouse": people})
    w.many("Signing", 200, job=crowd.jobs, signer=people)
    needle = w.one("Person", label="Wim Zeeman")
    w.one("Signing", job=crowd.job, signer=needle)
    w.some("Signing", 3, job=crowd.job)
    maker = w.one("Maker", owner=needle, label="Zuider Metaal")
    w.one("Part", job=crowd.job, maker=maker)
    return w.world(maker, "relation", 2, "Zuider Metaal")


def trend_within_the_usual_range(w: Builder) -> World:
    crowd = Crowd(w)
    gauges = w.many("Gauge", 30, site=crowd.sites[:15])
    w.many("Survey", 400, gauge=gauges, tiltMm=(1.0, 30.0), taken=days(-200, -1))
    gauge = w.one("Gauge", site=crowd.site)
    for week in range(11):
        w.one("Survey", gauge=gauge, tiltMm=3 + 2 * week, taken=day(7 * week - 97))
    return w.world(w.one("Survey", gauge=gauge, tiltMm=25.125, taken=day(-20)), "number", 3, "25.125")


def short_note_among_routine_ones(w: Builder) -> World:
    crowd = Crowd(w)
    needle = w.one("Note", about=crowd.own_parts[3], text="Hairline crack, see photo.", date=day(-90))
    return w.world(needle, "note", 2, "Hairline")


CAUSES: tuple[Callable[[Builder], World], ...] = (
    lapses_before_the_day,
    just_lapsed_where_others_have_too,
    imminent_among_past_and_future,
    limit_below_the_cases_value,
    value_above_its_own_limit,
    value_above_a_limit_one_link_on,
    figures_that_should_agree,
    uncommon_status_three_links_away,
    uncommon_status_next_to_the_case,
    rare_class_three_links_away,
    rare_link_to_a_thing_three_links_away,
    identifier_shared_with_a_stranger,
    identifier_shared_by_siblings,
    link_that_siblings_have,
    link_that_is_missing_three_links_away,
    one_thing_in_two_roles,
    trend_within_the_usual_range,
    short_note_among_routine_ones,
)
WORLDS = [build(cause) for cause in CAUSES]
