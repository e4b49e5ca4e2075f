import asyncio
import errno
import os
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from playground import BadInput, load_session
from playground.cases.case import Case
from playground.cases.messages import Message
from playground.engine.events import Saved
from playground.engine.opening import open_session
from playground.loop.from_user import set_case
from playground.loop.rounds import run_loop
from playground.session.records import Call, CaseRecord, RubricVersion, Setup
from playground.session.session import Session
from playground.session.texts import Texts
from playground.session.writing import HEADER, dump_record
from tests.kit import BAD, GOOD, RUBRIC, SAMPLES, full_disk, judged, write

AWKWARD = st.sampled_from(["\r\n", "\r", "\n", "'''", '"""', "'", '"', "\\", "\0", "\x7f", " "])
TEXTS = st.lists(AWKWARD | st.text(max_size=5), max_size=8).map("".join)


@given(TEXTS | TEXTS.map(lambda text: text * 60))
@example("a\nat = 2026-01-01 00:00:00+00:00\n" * 9)
@example("\n'a\r\n'''\"\"\"\\\n")
@example("\ufeff\u2028\n\\u0041''")
def test_any_text_comes_back_exactly(text):
    session, texts = Session(), Texts()
    session.add(RubricVersion(text=RUBRIC))
    session.add(Setup(author="local", critic="local", system=text, template=text))
    session.add(CaseRecord(task=text, columns={text: text}))
    turns = (Message(role="user", text=text),)
    session.add(Call(role="critic", purpose="", model="local", messages=turns, odds={text: 0.5}))
    write("any.toml", HEADER + b"".join(dump_record(each, texts) for each in session.records))
    assert load_session("any.toml").records == session.records


async def test_a_run_is_saved_unasked_and_reads_as_it_was_typed(engine, server):
    server.drafts('A "quoted" C:\\path\nand a second line', GOOD)
    await run_loop(engine, set_case(engine, Case(task="Turn it down.")))
    await engine.file.flush()
    assert load_session("session.toml").records == engine.session.records
    assert "'''\nA \"quoted\" C:\\path\nand a second line'''" in Path("session.toml").read_text()


async def test_saves_merge_and_saved_is_said_only_of_what_is_on_disk(engine):
    on_disk = []

    def look(event):
        if isinstance(event, Saved):
            on_disk.append((event.records, len(load_session("session.toml").records)))

    engine.listeners.append(look)
    for n in range(50):
        set_case(engine, Case(task=f"Task {n}"))
    await engine.file.flush()
    assert on_disk == [(52, 52)]


async def test_a_full_disk_stops_the_calls_loses_nothing_and_saving_resumes(
    engine, server, monkeypatch
):
    await judged(engine, BAD)
    await engine.file.flush()
    before = Path("session.toml").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)
        assert "cannot be saved" in (await judged(engine, GOOD)).error
        await engine.file.flush()
    assert engine.file.error == "Cannot write session.toml: No space left on device."
    assert (Path("session.toml").read_bytes(), len(server.requests)) == (before, 1)
    assert (await judged(engine, GOOD)).passed
    await engine.close()
    assert load_session("session.toml").records == engine.session.records


async def test_a_file_that_is_deleted_while_open_is_written_again_whole(engine):
    await judged(engine, BAD * 20)
    await engine.file.flush()
    os.remove("session.toml")
    await judged(engine, BAD * 20, fresh=True)
    await engine.close()
    assert load_session("session.toml").records == engine.session.records


def test_a_folder_that_cannot_be_written_is_refused_before_any_call(cli, server, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "mkdir", refuse)  # the tests may run as root, whom no mode stops
    result = cli("run --rubric rubric.toml")
    assert (result.status, server.requests) == (2, [])
    assert "Cannot save the session" in result.err


async def test_a_second_copy_is_kept_out_until_the_first_lets_go(engine):
    await judged(engine, BAD)
    await engine.file.flush()
    with pytest.raises(BadInput, match="open in another running copy"):
        open_session(Path("session.toml"))
    await engine.close()
    second = open_session(Path("session.toml"))
    assert second.session.records == engine.session.records
    await second.close()


async def test_the_file_is_written_off_the_event_loop(engine, monkeypatch):
    loops = []
    monkeypatch.setattr(
        "playground.session.file.write_file", lambda *_, **__: loops.append(on_a_loop())
    )
    set_case(engine, Case(task="A task"))
    await engine.file.flush()
    assert loops == [False]


def on_a_loop():
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


def sample():
    return (SAMPLES / "session-1.toml").read_bytes()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: text.replace(b"format = 1", b"format = 4"), "newer session format 4"),
        (lambda text: text[: text.index(b"'''") + 20], "damaged"),
        (lambda text: text.replace(b"\nid = 4\n", b"\nid = 400\n"), "record 4 is missing"),
        (lambda text: text.replace(b"\ntask = 3\n", b"\ntask = 1\n"), "is not a case"),
        (lambda text: text.replace(b'value = "yes"', b'value = "perhaps"'), "does not fit"),
        (lambda text: text + b"\xff", "not UTF-8"),
        (lambda text: RUBRIC.encode(), "pass it with --rubric"),
        (lambda text: b"", "not a session"),
    ],
)
def test_a_file_that_cannot_be_continued_is_left_as_it_is(cli, server, change, said):
    path = Path(write("old.toml", content := change(sample())))
    result = cli("run --session old.toml --rubric rubric.toml")
    assert (result.status, path.read_bytes(), server.requests) == (2, content, [])
    assert said in result.err


@given(st.data())
def test_a_session_with_any_line_lost_opens_or_gets_a_message(data):
    lines = sample().split(b"\n")
    del lines[data.draw(st.integers(0, len(lines) - 1))]
    try:
        assert load_session(write("cut.toml", b"\n".join(lines))).records
    except BadInput as error:
        assert "cut.toml" in str(error)
