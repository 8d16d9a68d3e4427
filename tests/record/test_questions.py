"""The questions on the example that was published with the ontology, against the answers published with it."""

import re
from datetime import UTC

import pytest

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import XSD, is_iri, literal, local_name, text_of
from bdi_engine.record.questions import find_question, questions
from bdi_engine.record.validation import validate_triples
from tests.needs import shared
from tests.record.stores import NOW, ask, quads, store_of, triples_of

MOTIVES = {"Belief_Employment", "Belief_GoodAtScience", "Belief_LovesPC", "Belief_LogicalSkills"}
INTENTIONS = {"Intention_PassExams", "Intention_WriteThesis", "Intention_Graduation"}
FROM_THE_START = MOTIVES | INTENTIONS | {"Desire_Graduate"}
AFTER_THE_EXAM = {"Belief_ExamFailed", "Intention_ResitAlgorithms"}
REVISIONS = {"BP_FailureRevision", "DP_ResitDesire", "IP_ResitIntention"}
PROCESSES = REVISIONS | {"Planning_Graduate"}
START, EXAM, END = "2024-09-01T00:00:00", "2025-01-15T10:00:00", "2025-07-31T00:00:00"


@pytest.fixture(scope="module")
def published():
    text = shared("data/bdi-competency-questions.txt").read_text(encoding="utf-8")
    return text.partition("#CQ1.")[0]


def loaded(turtle):
    store = store_of("")
    store.extend(quads(triples_of(turtle.replace("bdi:fulfils", "bdi:fulfills"))))
    return store


def answers(turtle, number, columns, **fixed):
    question = find_question(f"cq{number}")
    assert set(fixed) <= set(question.parameters)
    bindings = {
        name: value if value[0] == '"' else f"<https://example.org/mark/{value}>" for name, value in fixed.items()
    }
    results = ask(loaded(turtle), question.text, bindings=bindings)
    positions = [results.variables.index(column) for column in columns.split()]
    cells = [[row[position] for position in positions] for row in results.terms]
    return [" ".join(local_name(c) if is_iri(c) else text_of(c) for c in row if c) for row in cells]


@pytest.mark.parametrize(
    ("number", "fixed", "columns", "expected"),
    [
        (1, {}, "entity", FROM_THE_START | AFTER_THE_EXAM | PROCESSES),
        # The published prose counts four beliefs and five intentions; its own list has five and four.
        (2, {"agent": "Mark"}, "state", FROM_THE_START | AFTER_THE_EXAM),
        (3, {"entity": "Desire_Graduate"}, "part", INTENTIONS | {"Belief_Employment", "Belief_GoodAtScience"}),
        (5, {}, "state worldState", {"Belief_Employment WS_AcademicCalendar", "Belief_ExamFailed WS_ExamSchedule"}),
        (6, {"desire": "Desire_Graduate"}, "belief", MOTIVES),
        (7, {"intention": "Intention_PassExams"}, "desire", {"Desire_Graduate"}),
        (8, {"state": "Belief_ExamFailed"}, "process type", {"BP_FailureRevision BeliefProcess"}),
        (
            9,
            {},
            "entity time",
            {f"{entity} {START}" for entity in FROM_THE_START | {"Planning_Graduate"}}
            | {f"{entity} {EXAM}" for entity in AFTER_THE_EXAM | REVISIONS},
        ),
        (10, {}, "process trigger type", {f"{process} Belief_ExamFailed Belief" for process in REVISIONS}),
        (11, {"entity": "Desire_Graduate"}, "justification", {"Justification_Graduate"}),
        (12, {"subject": "Plan_Graduate"}, "goal", {"Goal_GraduateCS"}),
        (12, {"subject": "Intention_PassExams"}, "goal", {"Goal_GraduateCS"}),
        (13, {"intention": "Intention_PassExams"}, "plan", {"Plan_Graduate"}),
        (14, {"plan": "Plan_Graduate"}, "planning", {"Planning_Graduate"}),
        (
            16,
            {},
            "state start end",
            {f"{state} {START} {END}" for state in FROM_THE_START} | {f"{state} {EXAM}" for state in AFTER_THE_EXAM},
        ),
        (17, {"time": literal("2024-10-01T00:00:00", XSD.dateTime)}, "state", FROM_THE_START),
        (17, {"time": literal("2025-07-31", XSD.date)}, "state", AFTER_THE_EXAM),  # an interval excludes its end
        (18, {"entity": "Desire_Graduate"}, "process change time", {f"DP_ResitDesire modifies {EXAM}"}),
    ],
)
def test_the_published_answer(published, number, fixed, columns, expected):
    assert sorted(answers(published, number, columns, **fixed)) == sorted(expected)


def test_the_published_order_of_tasks(published):
    assert answers(published, 15, "step task next", plan="Plan_Graduate") == [
        "1 Task_Enrol Task_RegisterExam",
        "2 Task_RegisterExam Task_SitExam",
        "3 Task_SitExam Task_PayFees",
        "4 Task_PayFees Task_Graduation",
        "5 Task_Graduation",
    ]


def test_the_published_answer_to_question_4_does_not_follow_from_the_example(published):
    """It lists four processes, but the example links no process to its agent. With those links, they are the answer."""
    assert not re.search("rocessedBy|bdi:processes|MentalProcess", published)
    assert answers(published, 4, "process", agent="Mark") == []
    links = "".join(f"ex:{process} bdi:isProcessedBy ex:Mark .\n" for process in PROCESSES)
    assert set(answers(published + links, 4, "process", agent="Mark")) == PROCESSES


def test_validation_points_out_the_published_misspelling(published):
    report = validate_triples(triples_of(published), NOW, UTC)
    assert "bdi:fulfils is not a term of the ontology (did you mean bdi:fulfills?)" in str(report)
    mended = validate_triples(triples_of(published.replace("bdi:fulfils", "bdi:fulfills")), NOW, UTC)
    assert all(finding.message.startswith("has no answer to") for finding in mended.findings)
    assert [name for name, count in mended.answers.items() if not count] == ["processes-of-agent"]


def test_a_question_is_found_by_name_or_number():
    assert [question.number for question in questions().values()] == list(range(1, 19))
    assert find_question("CQ7") == find_question("7") == find_question("desire-of-intention")
    with pytest.raises(InputError, match="did you mean tasks-of-plan"):
        find_question("task-of-plan")
