"""Every count is true, and every cut says how many were left out."""

import pytest

from bdi_engine import InputError
from tests.explain.reading import goal, says
from tests.stories import make_agent, tell

SUM = "{ SELECT ?x (SUM(?cost) AS ?sum) { ?line :of ?x ; :cost ?cost } GROUP BY ?x }"


def lines(count):
    return ":a a :Job ; :payee :Kim ; :limit 9 . " + " ".join(f":l{n} :of :a ; :cost 1 ." for n in range(count))


def told_and_counted(step):
    told = sum(len(inner.facts["statements"]) for inner in step.walk() if inner.kind == "belief")
    return told + sum(inner.facts.get("left_out", 0) for inner in step.walk())


def first(answer, kind):
    return next(step for step in answer.walk() if step.kind == kind)


@pytest.mark.parametrize(("count", "recorded"), [(60, 121), (1100, 2201), (1100, 2000)])
def test_a_sum_shows_or_counts_all_its_statements(tmp_path, count, recorded):
    total = SUM.replace("(SUM", "(GROUP_CONCAT(?cost) AS ?all) (SUM") if recorded == 2000 else SUM
    agent = make_agent(tmp_path, goal("?x a :Job", f"{total} OPTIONAL {{ ?x :payee ?payee FILTER(?sum > 0) }}"))
    tell(agent, lines(count))
    assert told_and_counted(first(agent.why_not("a"), "option")) == 2 * count + 1
    agent.run()
    context = first(agent.explain("a"), "context")
    assert told_and_counted(context) == 2 * count + 1
    assert len({s for step in context.walk() for s in step.facts.get("statements", ())}) == recorded
    assert ("201 of them counted but not recorded" in first(context, "cut").text) == (recorded == 2000)
    says(agent.explain("a"), "a has payee Kim", f"{count} (sum) is the total cost.")


@pytest.mark.parametrize(
    ("context", "total"),
    [(f"{SUM} ?x :limit ?limit FILTER(?sum < ?limit)", 601), (f"FILTER NOT EXISTS {{ {SUM} }}", 600)],
)
def test_a_sum_that_stood_in_the_way_is_counted_too(tmp_path, context, total):
    other = ':Other a bdi:Plan ; bdi:addresses :Tend ; eng:tasks ( [ eng:assert "?x :b :c" ] ) .'
    agent = make_agent(tmp_path, goal("?x a :Job", context) + other)
    tell(agent, lines(300))
    assert told_and_counted(first(agent.why_not("a"), "obstacle")) == total
    agent.run()
    assert told_and_counted(first(agent.explain("a"), "passed-over")) == total


def test_the_other_matches_and_the_rivals_of_an_ordered_choice(tmp_path):
    agent = make_agent(tmp_path, goal("?line :of ?x", "?line :of ?x", plan='eng:orderBy "?line"'))
    tell(agent, lines(600))
    agent.run()
    explanation = agent.explain("a")
    assert str(explanation).count("Passed over") == 10
    says(explanation, "(and 589 more ways of doing it, later in the order)", "(and 599 other matches)")


def test_a_thing_with_very_many_statements_and_mentions(tmp_path):
    agent = make_agent(tmp_path, "")
    tell(agent, " ".join(f":hub :p{n} :spoke . :t{n} :in :spoke ." for n in range(700)))
    assert told_and_counted(first(agent.explain("hub"), "heading")) == 700
    assert told_and_counted(first(agent.explain("spoke"), "heading")) == 1400
    says(agent.explain(first(agent.explain("hub"), "source").node), "(and 681 more beliefs)")


def test_a_goal_with_very_many_desires(tmp_path):
    agent = make_agent(tmp_path, goal("?x a :Job"))
    tell(agent, " ".join(f":j{n:03} a :Job ." for n in range(520)))
    agent.run()
    for name in ("Tend", "Act"):
        says(agent.explain(name), "for j519 was achieved", "(and 495 more desires)")
    says(agent.why_not("Tend"), '(and 510 more cases of "Tend")')


def test_attempts_and_steps_that_are_cut_can_be_asked_for(tmp_path):
    steps = " ".join(f'[ eng:assert "?x :step {n}" ]' for n in range(55))
    tasks = f'[ eng:requires "FILTER(?try = 12)" ] {steps}'
    agent = make_agent(tmp_path, goal("?x a :Job", "?x :try ?try", tasks, plan='eng:orderBy "?try"'))
    tell(agent, f":a a :Job ; :try {', '.join(map(str, range(1, 13)))} .")
    agent.run()
    explanation = agent.explain("a")
    says(explanation, "(and 6 more steps: bdi explain ", "(and 2 earlier attempts: bdi explain ")
    step, attempt = (one.text[:-1].split()[-1] for one in explanation.walk() if "bdi explain" in one.text)
    says(agent.explain(step), "Step 51 brought this about", "(and 5 more steps")
    says(agent.explain(attempt), "2 (try) is not 12", "(and 1 earlier attempt")


def test_bad_values_and_conflicts_beyond_the_limit(tmp_path):
    context = "?line :of ?x ; :cost ?cost FILTER(?cost > 1)"
    agent = make_agent(tmp_path, ":size a owl:FunctionalProperty ." + goal("?x a :Job", context))
    tell(agent, ":a a :Job . " + " ".join(f':l{n} :of :a ; :cost "x" ; :size 1, 2 .' for n in range(8)))
    agent.run()
    says(agent.why_not("a"), "(and 3 more bad values)")
    says(agent.status(limit=2), "Conflicts", "(and 6 others)", "Bad values", "(and 6 others)")


def test_a_run_says_how_many_reasons_it_leaves_out(tmp_path):
    plans = "".join(
        f':P{n} a bdi:Plan ; bdi:addresses :Tend ; eng:context "?x :p {n}" ; eng:tasks ( [ eng:assert "?x :b :c" ] ) .'
        for n in range(4)
    )
    agent = make_agent(tmp_path, goal("?x a :Job", "?x :size 9") + plans)
    tell(agent, ":a a :Job .")
    says(agent.run(), "(and 2 more reasons)")


def test_a_long_text_and_a_name_with_many_meanings(tmp_path):
    agent = make_agent(tmp_path, "")
    tell(agent, f':a :note "{"x" * 1500}" . ' + " ".join(f"<https://example.org/{n}/twin> :p 1 ." for n in range(25)))
    says(agent.explain("a"), "... (cut: 1,200 more characters)")
    with pytest.raises(InputError, match="and 5 more"):
        agent.explain("twin")
