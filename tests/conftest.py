"""Every test runs in an empty folder, with no real key, and with all providers on loopback."""

import gc
import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from playground.cli.main import main
from playground.engine import calls
from playground.engine.opening import open_session
from playground.rubric.rubric import parse_rubric
from tests.kit import KEYS, RUBRIC, SHARED
from tests.server import Server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["HF_HUB_OFFLINE"] = "1"  # the hub's library reads this once, as it is imported
gc.set_threshold(200_000)  # as the program does

# What `pytest -m "not slow"` leaves out: folders, files, or the start of a test's name.
SLOW = (
    # The app and the browser
    "tui/",
    "web/",
    # Real local models
    "critic/test_checker.py",
    "models/test_local.py",
    # Simulations, searches and generated input
    "files/test_parsers.py",
    "test_sets/test_gate.py",
    "test_sets/test_matrix.py",
    "test_sets/test_true_rate.py",
    "tuning/",
    # Real processes, signals and time limits
    "cli/test_guards.py",
    "critic/test_reuse.py::test_another_server",
    "engine/test_budget.py::test_a_resumed_job",
    "engine/test_faults.py",
    "engine/test_nothing_lost.py",
    "engine/test_provider_batches.py",
    "files/test_reading.py::test_a_pipe",
    "models/test_providers.py::test_a_stream_of_pings",
    "models/test_providers.py::test_waiting_in",
    "models/test_services.py::test_a_model_that_thinks",
    "logs/test_real_agent.py",
    "models/test_apps.py",
    "session/test_kills.py",
    # Large inputs
    "calibration/test_calibration.py::test_recorded_judges",
    "exchange/test_set_outline.py",
    "test_evidence.py::test_a_long_context",
    # The released commands, and the manual's
    "released/",
    "test_docs.py::test_the_examples_run",
    "test_docs.py::test_console_commands",
)


def pytest_itemcollected(item):
    if item.nodeid.removeprefix("tests/").startswith(SLOW):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "OLLAMA_", "PLAYGROUND_", "LAB_")):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "FORCE_COLOR", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(calls, "PAUSES", (0.01, 0.01))
    monkeypatch.setattr("playground.web.server.PORT", 0)  # tests run side by side: share no port
    with Server() as running:
        for name, value in {
            **KEYS,
            "ANTHROPIC_BASE_URL": running.url,
            "OPENAI_BASE_URL": f"{running.url}/v1",
            "OLLAMA_HOST": f"{running.url}/ollama",
            "ANTHROPIC_CONFIG_DIR": tmp_path / "anthropic",
            "PLAYGROUND_CONFIG": tmp_path / "config.toml",
            "PLAYGROUND_CACHE": tmp_path / "cache",
            "NO_PROXY": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        Path("rubric.toml").write_text(RUBRIC)
        yield running


@pytest.fixture
async def engine():
    opened = open_session(Path("session.toml"), parse_rubric(RUBRIC))
    yield opened
    await opened.close()


@pytest.fixture
def heard():
    """A background job ignores some signals, and the programs that it starts would too."""
    numbers = signal.SIGHUP, signal.SIGINT
    earlier = [signal.signal(number, signal.default_int_handler) for number in numbers]
    yield
    for number, handler in zip(numbers, earlier, strict=True):
        signal.signal(number, handler)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command line. The first argument is split at spaces, and the others are not."""

    def run(words, *more):
        try:
            status = main([*words.split(), *map(str, more)])
        except SystemExit as ended:
            status = ended.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def data():
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not beside the project, in ../shared/data")
    return SHARED
