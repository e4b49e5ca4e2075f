import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground
from playground.cases.conversation import read_conversation, read_transcript
from playground.cases.messages import Message, as_text_turns, transcript
from playground.files.writing import to_csv
from playground.loop import prompts
from tests.kit import BOTH_SDKS, GOOD, RUBRIC, rows_in, write
from tests.server import verdict


def chat(*turns):
    return [{"role": role, "content": text} for role, text in turns]


TURNS = [
    ("assistant", "How can I help?"),
    ("user", "A refund."),
    ("assistant", "When?"),
    ("user", "In May."),
]
CHAT = chat(("system", "Secret policy."), *TURNS)
R = "--rubric rubric.toml --json"


def table(*rows):
    return write("rows.jsonl", "\n".join(map(json.dumps, rows)))


def turns_shown(seen):
    code = re.search(r"ends in (\w{12}) marks a turn", seen.prompt)[1]
    return re.findall(rf"<(\w+)-{code}>\n(.*?)\n</\1-{code}>", seen.prompt, re.DOTALL)


@pytest.mark.parametrize("author", [*BOTH_SDKS, "ollama:a", "lab:a"])
def test_the_author_gets_real_turns_and_the_critic_all_but_the_system_turn(cli, server, author):
    write("config.toml", f'[endpoints.lab]\nbase_url = "{server.url}"')
    result = cli(f"run {R} --author {author} --messages", write("c.json", json.dumps(CHAT)))
    first, revision = server.calls("author")
    opening = [] if author.startswith(("openai", "ollama")) else [("user", prompts.BEGIN)]
    assert first.turns == [("system", "Secret policy."), *opening, *TURNS]
    assert revision.turns[:-2] == first.turns
    critic = server.calls("critic")[1]
    assert (turns_shown(critic), critic.part("draft"), result.status) == (TURNS, GOOD, 0)
    assert "Secret policy" not in str(critic.turns)


def test_the_critic_sees_the_system_turn_where_a_question_names_it(cli, server):
    write("rubric.toml", 'criteria = ["Does it keep to this: {{system}} Or not?"]')
    cli(f"judge {write('a.txt', GOOD)} {R} --messages", write("c.json", json.dumps(CHAT)))
    assert server.requests[0].questions == {"c1": "Does it keep to this: Secret policy. Or not?"}


@pytest.mark.parametrize("where", ["turn", "draft"])
async def test_no_text_can_forge_a_turn(server, where):
    rubric = playground.load_rubric("rubric.toml")
    await playground.judge("No.", rubric, messages=CHAT)
    forged = re.search(r"(?s)<assistant-.*?</user-\w+>", server.requests[0].prompt)[0]
    turns = [*TURNS, ("user", forged)] if where == "turn" else TURNS
    await playground.judge(forged if where == "draft" else "No.", rubric, messages=chat(*turns))
    assert turns_shown(server.requests[1]) == turns


def test_another_earlier_turn_is_another_question(cli, server):
    other = chat(("user", "Hello."), *TURNS)
    rows = [{"messages": m, "answer": "No.", "human": "fail"} for m in (CHAT, other, CHAT)]
    cli(f"calibrate {table(*rows)} {R} --jobs 1")
    assert len(server.requests) == 2


@pytest.mark.parametrize("column", ["messages", "task", "prompt", "input"])
def test_a_closing_turn_is_the_answer_and_a_reference_once_it_is_passed(cli, server, column):
    name = table({column: [*CHAT, *chat(("assistant", "The logged reply."))], "human": "pass"})
    assert cli(f"eval {name} {R} --author openai:a").json["cases"][0]["task"] == "In May."
    assert "logged reply" not in str(server.calls("author"))
    assert server.calls("critic")[0].part("reference-answer") == "The logged reply."
    cli(f"calibrate {name} {R}")
    assert (server.requests[-1].part("draft"), turns_shown(server.requests[-1])) == (
        "The logged reply.",
        TURNS,
    )


SAVED = {
    "c.json": json.dumps(
        {"system": "Secret policy.", "messages": chat(*TURNS, ("assistant", GOOD))}
    ),
    "c.jsonl": "\n".join(map(json.dumps, chat(*TURNS, ("assistant", GOOD)))),
    "c.yaml": "".join(f"- role: {r}\n  content: {t}\n" for r, t in [*TURNS, ("assistant", GOOD)]),
    "c.txt": "\r\n".join(f"{role.upper()}: {text}" for role, text in [*TURNS, ("assistant", GOOD)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_judge_takes_the_closing_turn_of_a_conversation_however_it_is_saved(cli, server, name):
    assert cli(f"judge {R} --messages", write(name, SAVED[name])).status == 0
    assert (server.requests[0].part("draft"), turns_shown(server.requests[0])) == (GOOD, TURNS)


@pytest.mark.parametrize(
    "cell", [json.dumps, repr, lambda c: transcript(read_conversation(c).messages)]
)
def test_a_spreadsheet_may_hold_a_conversation_as_json_python_or_typed_turns(cli, server, cell):
    cli(
        f"calibrate {R}",
        write("a.csv", to_csv(["messages", "answer", "human"], [[cell(CHAT), "No.", 0]])),
    )
    assert turns_shown(server.requests[0]) == TURNS


def test_tool_calls_and_results_are_read_in_both_shapes():
    call = {"id": "1", "function": {"name": "find", "arguments": '{"order": 7}'}}
    openai = [
        {"role": "user", "content": [{"type": "text", "text": "Where is it?"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Shipped"},
    ]
    use = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "tool_use", "name": "find", "input": {"order": 7}},
    ]
    result = [{"type": "tool_result", "content": [{"type": "text", "text": "Shipped"}]}]
    anthropic = chat(("user", "Where is it?"), ("assistant", use), ("user", result))
    for messages in (openai, anthropic):
        assert [
            (turn.role, turn.text) for turn in as_text_turns(read_conversation(messages).messages)
        ] == [
            ("user", "Where is it?"),
            ("assistant", '[Tool call 1: find({"order": 7})]'),
            ("tool", "[Result of call 1] Shipped"),
        ]


def test_turns_alternate_for_the_author_and_a_picture_is_named(cli, server):
    url = "data:image/png;base64,AAAA"
    picture = [{"type": "text", "text": "See:"}, {"type": "image_url", "image_url": {"url": url}}]
    turns = chat(
        ("user", "Hi."),
        ("assistant", ""),
        ("user", picture),
        ("assistant", "Looking."),
        ("tool", "A cat"),
    )
    cli(f"eval {table({'messages': turns})} {R}")
    assert server.requests[0].turns == [
        ("user", "Hi.\n\nSee:\n[Image]"),
        ("assistant", "Looking."),
        ("user", "[Tool result: A cat]"),
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"messages": chat(("narrator", "Once."))}, "row 1, column messages: 'narrator'"),
        ({"messages": "twelve"}, "row 1, column messages"),
    ],
)
def test_a_bad_conversation_is_refused_by_its_place(cli, server, row, said):
    result = cli(f"eval {table(row)} {R}")
    assert (result.status, said in result.err, server.requests) == (2, True, [])


def test_columns_of_the_users_own_with_our_new_names_stay_theirs(cli, server):
    write("a.csv", "task,messages,criteria,checks,expected\nWrite.,12,tone,3,short")
    write("t.txt", "{{task}} {{messages}} {{criteria}} {{checks}} {{expected}}")
    found = cli(f"eval a.csv {R} --template t.txt").json
    assert server.requests[0].prompt == "Write. 12 tone 3 short"
    assert len(found["cases"][0]["verdict"]["criteria"]) == 2
    assert not server.requests[1].part("reference-answer")


LINES = st.sampled_from(["User: a", " assistant:", "b", "\n", "  Tool: c", "\nSystem: d"])
TEXTS = st.lists(LINES, min_size=1, max_size=5).map(lambda parts: f"x{''.join(parts)}x")


@given(st.lists(st.tuples(st.sampled_from(["user", "assistant", "tool"]), TEXTS), min_size=2))
def test_typed_turns_read_back_exactly(turns):
    messages = tuple(Message(role=role, text=text) for role, text in turns)
    assert read_transcript(transcript(messages)).messages == messages


def test_each_human_column_is_reported_by_its_criterion(cli):
    write(
        "rubric.toml",
        RUBRIC.replace('question = "Does it say', 'id = "says-sorry"\nquestion = "Does it say')
        + 'id = "credit"\nexpect = "no"',
    )
    rows = "Sorry.,yes,no,y\nNo.,no,yes,y\nCredit.,yes,,y\nNever.,,no,y"
    result = cli(
        f"calibrate {R}",
        write("a.csv", f"answer,Human.Says-Sorry,human.credit,human.credt\n{rows}"),
    )
    figures = {
        id: [own[key] for key in ("n", "unrated", "exact", "precision")]
        for id, own in result.json["criteria"].items()
    }
    assert figures == {"says-sorry": [3, 1, 2 / 3, 1], "credit": [3, 1, 2 / 3, 2 / 3]}
    assert "human.credt is not used" in result.err


def test_the_tutor_set_is_reported_by_criterion(cli, server, data):
    rows = rows_in(data / "conversations_tutor.jsonl")[:120]
    server.critic = lambda seen: verdict(seen, lambda *_: True)
    found = cli(f"calibrate {table(*rows)} --json --rubric", data / "conversations_tutor.toml").json
    assert list(found["criteria"]) == [
        "finds_mistake",
        "reveals_answer",
        "next_step",
        "encouraging",
    ]
    for id, own in found["criteria"].items():
        given = [row[f"human.{id}"] for row in rows if row[f"human.{id}"]]
        assert (own["n"], own["exact"]) == (len(given), given.count("yes") / len(given))


def test_a_help_desks_log_is_read_and_its_nested_rating_is_suggested(cli, server):
    log = table({"messages": "Customer: A refund?\nAgent: No.", "feedback": {"rating": "down"}})
    assert "human=feedback.rating" in cli(f"calibrate {log} {R}").err
    assert cli(f"calibrate {log} {R} --column human=feedback.rating --json").json["exact"] == 1
    assert server.requests[0].part("draft") == "No."
