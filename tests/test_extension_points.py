"""A check, a provider and a way of asking a critic are each added in one place."""

from playground.critic import judging
from playground.critic.method import Method
from playground.models.model import Model
from playground.models.protocol import End, Odds, Text
from playground.models.providers import PROVIDERS
from playground.rubric.checks.base import TYPES, Check, outcome_of
from playground.session.records import Opinion
from tests.kit import write

JUDGE = "judge a.txt --rubric rubric.toml --session s.toml --json"


def test_a_check_is_one_class(cli, monkeypatch):
    monkeypatch.setitem(TYPES, "ends_with", None)

    class EndsWith(Check, named="ends_with"):
        mark: str

        @property
        def claim(self):
            return f"ends with {self.mark}"

        def test(self, draft, format):
            return outcome_of(draft.endswith(self.mark), "Mind the end.")

    write("rubric.toml", '[[checks]]\ntype = "ends_with"\nmark = "!"')
    write("a.txt", "Hello.")
    assert cli(JUDGE).json["fix_hint"] == "Mind the end."
    assert "ends with !" in cli("export s.toml --to promptfoo").err


class Parrot(Model):
    """A provider whose model gives odds, and always says yes."""

    is_small = True

    def connect(self, status):
        return self

    async def stream(self, request):
        for piece in (Odds({"Yes": 0.9, "No": 0.1}), Text("Yes"), End("complete")):
            yield piece

    async def close(self):
        pass


def test_a_provider_is_one_class_and_is_asked_by_what_it_can_do(cli, server, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "parrot", Parrot)
    write("a.txt", "Hello.")
    criteria = cli(f"{JUDGE} --critic parrot:polly").json["criteria"]
    assert ([c["probability"] > 0.5 for c in criteria], server.requests) == ([True, True], [])


def test_a_way_of_asking_is_one_class_and_its_answers_are_reused(cli, monkeypatch):
    class ByLength(Method):
        WORDING = "by length"

        @staticmethod
        def fits(model):
            return True

        async def ask(self, questions, sheet):
            for question in questions:
                sheet.opinions[question.about] = Opinion(about=question.about, value="yes")

    monkeypatch.setattr(judging, "METHODS", (ByLength, *judging.METHODS))
    write("a.txt", "Hello.")
    assert [cli(JUDGE).json["criteria"][0]["reused"] for _ in range(2)] == [False, True]
