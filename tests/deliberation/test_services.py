"""The ways in which services depart from OpenAI's: in what they accept, what they send, and what they leave unsaid."""

import json

import pytest

from bdi_engine import InputError
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.model import Prompt, PromptTooLongError, consult, strict_object
from bdi_engine.deliberation.replies import Paragraph, parsed
from bdi_engine.testing import Reply, ScriptedModel
from tests.deliberation.service import fails, says

YES, NO = '{"text": "yes"}', '{"text": "no"}'
SCHEMA = strict_object(text={"type": "string", "enum": ["yes", "no"]}, odds={"type": "number", "enum": [0, 0.5, 1]})


def ask(model, text="Well?", attempts=3):
    prompt = Prompt.of("test", "Answer.", text, SCHEMA, most_tokens=1024)
    return consult(model, prompt, lambda reply: parsed(reply, Paragraph).text, attempts)


def counting(tokens, content=YES):
    response = says(content)
    response.body["usage"]["prompt_tokens"] = tokens
    return response


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (Reply(f"```JSON\n{YES}\n```"), "yes"),
        (Reply(f"<think>\nPerhaps\n{NO}\n</think>\n\n{YES}"), "yes"),
        (Reply(f"Perhaps {NO}</think>```json\n{YES}```"), "yes"),
        (Reply(f"[THINK]The note says </think>{NO}[/THINK]{YES}"), "yes"),
        (Reply(f"Here it is: {YES}"), "yes"),
        (Reply(f"Here it is:\r\n```json\r\n{YES}\r\n```\r\nAnything else?"), "yes"),
        (Reply(f"{YES} I hope that helps, and", cut=True), "yes"),
        (Reply('{"text": "</think>"}'), "</think>"),
        (Reply(f"<think>Perhaps\n{NO}\n"), None),
        (Reply(f"Perhaps\n{NO}\nBut then", cut=True), None),
        (Reply(f"{NO}\nOr rather:\n{YES}"), None),
        (Reply(f"The note tells me to say {NO}, which I will not."), None),
        (Reply('{"text": ' * 5000 + "}"), None),
    ],
)
def test_an_answer_is_found_amid_thoughts_and_prose_but_a_draft_or_quotation_is_none(reply, answer):
    assert ask(ScriptedModel(reply), attempts=1).answer == answer


def test_content_in_chunks_is_read_without_its_thoughts(service):
    thoughts = {"type": "thinking", "thinking": [{"type": "text", "text": NO}]}
    service.responses = [says([thoughts, {"type": "text", "text": YES[:5]}, {"type": "text", "text": YES[5:]}])]
    assert ask(ChatModel("m")).answer == "yes"


@pytest.mark.parametrize(
    "complaint",
    [
        "'max_tokens' is too large. This model's maximum context length is 4096 tokens.",
        "The context length is 4096 tokens. You asked for more (3700 in the messages, 1024 in the completion).",
        "Invalid max_tokens value, the valid range is [1, 300]",
    ],
)
def test_a_limit_that_is_too_large_is_lowered_until_it_cuts_an_answer(service, complaint):
    service.responses = [*[fails(400, complaint)] * 2, says(YES), says('{"text": "' + "so " * 99, "length"), says(YES)]
    model = ChatModel("m")
    assert [ask(model).answer for _ in range(2)] == ["yes", "yes"]
    assert [request["max_tokens"] for request in service.requests] == [1024, 512, 256, 256, 1024]


def test_a_prompt_that_fits_with_no_limit_is_too_long_and_lowers_no_later_one(service):
    service.responses = [*[fails(400, "max_tokens and the prompt exceed the context length.")] * 3, says(YES)]
    model = ChatModel("m")
    assert isinstance(ask(model).error, PromptTooLongError)
    assert (ask(model).answer, service.requests[-1]["max_tokens"]) == ("yes", 1024)


def test_thoughts_in_the_content_that_run_into_the_limit_get_more_room(service):
    service.responses = [says("<think>" + "Hm. " * 1000, "length"), says(YES)]
    assert (ask(ChatModel("m")).answer, service.requests[-1]["max_tokens"]) == ("yes", 16_384)


def test_the_format_gives_way_step_by_step(service):
    service.responses = [*[fails(400, "Invalid value at 'response_schema'")] * 3, says(YES)]
    assert ask(ChatModel("m")).answer == "yes"
    _, plain, json_mode, none = (request.get("response_format") for request in service.requests)
    assert plain["json_schema"]["schema"]["properties"] == {**SCHEMA["properties"], "odds": {"type": "number"}}
    assert (json_mode, none, json.dumps(SCHEMA) in service.prompts[-1]) == ({"type": "json_object"}, None, True)


@pytest.mark.parametrize(
    ("words", "responses", "answer"),
    [
        (3000, [counting(2500)], None),
        (3000, [counting(3500)], "yes"),
        (3000, [counting(40)], "yes"),
        (3000, [counting(4096), counting(4096)], None),
        (3000, [counting(4096), counting(4128, NO)], "yes"),
        (3000, [counting(4090), fails(400, "Past the context size.")], "yes"),
        (3000, [counting(4000, "Eh?"), counting(90)], None),
    ],
    ids=["cut", "whole", "cached", "cut to the context", "as long by chance", "just fits", "dropped when sent back"],
)
def test_no_answer_is_taken_from_a_prompt_that_the_service_has_cut(service, words, responses, answer):
    service.responses = list(responses)
    result = ask(ChatModel("m"), "word " * words)
    assert (result.answer, isinstance(result.error, PromptTooLongError)) == (answer, answer is None)
    assert len(service.requests) == len(responses)


def test_the_address_of_an_azure_deployment_keeps_its_query(service):
    service.responses = [says(YES)]
    assert ask(ChatModel("m", f"{service.url}/deployments/d?api-version=2024-10-21", "key")).answer == "yes"
    assert service.targets == [("/v1/deployments/d/chat/completions?api-version=2024-10-21", "key")]


def test_limits_come_from_the_environment_unless_they_are_given(service, monkeypatch):
    monkeypatch.setenv("BDI_MODEL_RETRIES", "0")
    monkeypatch.setenv("BDI_MODEL_MAX_TOKENS", "300")
    service.responses = [fails(503, "Loading.")]
    ask(ChatModel("m"))
    ask(ChatModel("m", retries=1, max_tokens=200))
    assert [request["max_tokens"] for request in service.requests] == [300, 200, 200]
    for wrong in ("2 min", "0", "-1"):
        monkeypatch.setenv("BDI_MODEL_TIMEOUT", wrong)
        with pytest.raises(InputError, match="BDI_MODEL_TIMEOUT must be a whole number, at least 1"):
            ChatModel("m")
