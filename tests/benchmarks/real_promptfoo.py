"""Checks that the real promptfoo and we send the same prompts, and pass the same cases.

    python -m tests.benchmarks.real_promptfoo PATH_TO_PROMPTFOO [PROJECT…]

Every model is the loopback server. Its author repeats what stands between « and » in the prompt.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from playground.exchange.from_promptfoo import from_promptfoo
from playground.loop.prompts import AUTHOR
from tests.kit import KEYS, ROOT
from tests.server import Reply, Server, last_word, verdict

DRAFTS = [
    "Sorry, take credit.",
    "no refund. SORRY",
    "café 42 ٤٢\n",
    '{"a": 1, "b": "x"}',
    "a+b (c)",
]
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer"}}}
NEGATABLE = [
    ("equals", "a+b (c)"), ("contains", "Sorry"), ("icontains", "sorry"), ("contains", 42),
    ("contains-any", ["credit", "a+b"]), ("icontains-any", "REFUND, CAFÉ"),
    ("contains-all", ["Sorry", "credit"]), ("icontains-all", ["sorry", "refund"]),
    ("starts-with", "a+b"), ("regex", r"^\w+ \d"), ("regex", r"caf\b"), ("regex", "٤٢$"),
    ("regex", r"(?<x>r)\k<x>"), ("word-count", 3), ("word-count", {"min": 3}),
    ("word-count", {"min": 1, "max": 2}), ("llm-rubric", "Says {{word}}"),
    ("icontains", "{{word}}"),
]  # fmt: skip


def assertion(kind, value=None, **more):
    return {"type": kind, "value": value, **more} if value else {"type": kind, **more}


def types_project():
    mixed = [
        assertion("icontains", "sorry", weight=2),
        assertion("contains-all", ["take", "credit"]),
        assertion("llm-rubric", "Mentions a refund", weight=0.5),
    ]
    either = [assertion("contains", "credit"), assertion("contains", "42")]
    group = {"type": "assert-set", "threshold": 0.5, "assert": either}
    tests = [{"assert": [assertion(no + k, v)]} for k, v in NEGATABLE for no in ("", "not-")]
    tests += [
        {"assert": [assertion("is-json")]},
        {"assert": [assertion("is-json", SCHEMA)]},
        {"assert": [assertion("equals", {"b": "x", "a": 1})]},
        {"assert": [{"$ref": "#/assertionTemplates/polite"}]},
        {"assert": mixed},
        {"assert": mixed, "threshold": 0.7},
        {"assert": mixed, "threshold": 0.8},
        {"assert": [group, assertion("llm-rubric", "Says sorry")]},
        {"assert": [group, assertion("contains", "a")], "threshold": 0.75},
    ]
    config = {
        "prompts": ["Repeat «{{draft}}» in {{format}}, for {{ Name | upper }}.\n"],
        "assertionTemplates": {"polite": assertion("icontains", "sorry")},
        "defaultTest": {"vars": {"word": "credit", "format": "prose", "Name": "Ann"}},
        "tests": [test | {"vars": {"draft": draft}} for test in tests for draft in DRAFTS],
    }
    return config, {}


def files_project():
    chat = [
        {"role": "system", "content": "You serve {{town}}."},
        {"role": "user", "content": "Hello from {{town}}"},
        {"role": "assistant", "content": "Welcome."},
        {"role": "user", "content": "{{context}} «{{task}}»"},
    ]
    table = (
        "task,town,__expected1,__expected2,__threshold\n"
        'At 07:40,Eastmere,contains: 07:40,"icontains-any: AT, ""x,y""",\n'
        "Free,Northwick,Free,grade: Says free,\nPaid,Northwick,Free,not-contains:x,0.5\n"
        "Paid,Eastmere,Free,,\n"
    )
    near = assertion("contains", "{{town}}")
    more = yaml.safe_dump([{"vars": {"task": ["By Oak", "Far"], "town": "Oak"}, "assert": [near]}])
    config = {
        "prompts": ["file://chat.json"],
        "defaultTest": {
            "vars": {"context": "file://notes.txt"},
            "assert": [assertion("word-count", {"max": 5})],
        },
        "tests": ["file://tests.csv", "file://more/*.yaml"],
    }
    files = {"chat.json": json.dumps(chat), "tests.csv": table, "notes.txt": "Notes.\n"}
    return config, files | {"more/a.yaml": more}


OUR_RUBRIC = r"""
pass_score = 6
weights = { model = 2, code = 1 }
criteria = [
    { question = "Does it say {{word}}", weight = 3 },
    { question = "Rude?", expect = "no" },
]
checks = [
    { type = "not_contains", value = "{{7*7}}" },
    { type = "max_chars", value = 19, veto = false },
]
"""
OUR_CHECKS = [
    {"type": "contains", "column": "needle"},
    {"type": "equals", "column": "reference"},
    {"type": "one_of", "value": ["A+B (c)", "Sorry, take credit."]},
    {"type": "equals", "path": "a", "value": 1.0},
    {"type": "not_contains", "path": "b", "value": "y"},
    {"type": "equals", "value": '{"B":"x","a":1}'},
    {"type": "matches", "value": r"(?i)\bsorry\b"},
    {"type": "matches", "value": r"\A\w+ .{,6}$"},
    {
        "type": "json",
        "schema": SCHEMA | {"$schema": "https://json-schema.org/draft/2020-12/schema"},
    },
]
HOSTILE = ["{{7*7}} {{ env.HOME }} {% if %} {#", "file://secret.txt", "package:a:b", "end\n"]


def our_cases():
    # These drafts all say their `word`, so the case's own check decides.
    said = [{"draft": draft, "word": re.findall(r"\w+", draft)[0]} for draft in DRAFTS]
    rows = [{"checks": [check], **each} for check in OUR_CHECKS for each in said]
    rows += [{"draft": draft} for draft in DRAFTS[:2]]
    rows += [{"draft": d, "word": d.strip(), "tags": [d], "task": d, "context": d} for d in HOSTILE]
    turns = [("user", "Hi {{ env.HOME }}"), ("assistant", 'A "quote"'), ("user", "Go")]
    chat = [{"role": role, "content": text} for role, text in turns]
    rows.append({"draft": "Rude credit", "messages": chat, "task": "Go"})
    usual = {"word": "credit", "reference": "sorry, take credit.", "tags": ["a", "b"], "task": "Do"}
    return [usual | {"needle": "SORRY"} | row for row in rows]


def author(seen):
    if graded := re.search(
        r"(?s)<Output>\n(.*)\n</Output>\n<Rubric>\n(.*)\n</Rubric>", seen.turns[-1][1]
    ):
        question = graded[2].partition("\n\nWhat the output")[0]
        passed = (last_word(question) in graded[1].lower()) != ('this is "no"' in question)
        return json.dumps({"pass": passed, "score": int(passed), "reason": "Its last word."})
    return re.search("(?s)«(.*)»", seen.turns[-1][1])[1]


class Comparison:
    def __init__(self, promptfoo, server, folder):
        self.promptfoo, self.server, self.folder, self.agreed = promptfoo, server, folder, True
        off = "TELEMETRY UPDATE SHARING REMOTE_GENERATION REDTEAM_REMOTE_GENERATION"
        self.env = {f"PROMPTFOO_DISABLE_{name}": "1" for name in off.split()} | {
            **KEYS,
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "PYTHONPATH": str(ROOT),
            "PROMPTFOO_PYTHON": sys.executable,
            "PROMPTFOO_CACHE_ENABLED": "false",
            "PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo"),
            "PLAYGROUND_CONFIG": str(folder / "config.toml"),
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_BASE_URL": server.url,
            # Whatever else promptfoo may try to reach ends at the loopback server too.
            "HTTP_PROXY": server.url,
            "HTTPS_PROXY": server.url,
            "NO_PROXY": "127.0.0.1",
        }

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def run(self, *command):
        self.server.requests.clear()
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        turns = (seen.turns for seen in self.server.requests if seen.model == "writer")
        return done, sorted([t for t in each if t != ("system", AUTHOR)] for each in turns)

    def ours(self, *words):
        return self.run(sys.executable, "-m", "playground", *words)

    def evaluate(self, *flags):
        done, sent = self.ours("eval", "cases.jsonl", "--rubric", "rubric.toml", "--json", *flags)
        assert done.stdout, done.stderr
        return [case["verdict"]["pass"] for case in json.loads(done.stdout)["cases"]], sent

    def theirs(self, config):
        (output := self.folder / "results.json").unlink(missing_ok=True)
        flags = ("--no-cache", "--no-share", "--no-table", "--no-write", "-o", output)
        done, sent = self.run(self.promptfoo, "eval", "-c", config, *flags)
        assert output.exists(), done.stdout + done.stderr
        results = sorted(
            json.loads(output.read_text())["results"]["results"], key=lambda r: r["testIdx"]
        )
        # A fault in the config fails a test too, and must not count as agreement.
        faulty = re.compile("execution failed|threw error|Invalid regex|No verdict")
        return [
            r["error"]
            if r["failureReason"] == 2 or faulty.search(r.get("error") or "")
            else r["success"]
            for r in results
        ], sent

    def exported(self, form, session="s.toml"):
        done, _ = self.ours("export", session, "--to", form)
        assert done.stdout, done.stderr
        self.write({"exported.yaml": done.stdout})
        return self.theirs("exported.yaml")

    def compare(self, title, ours, theirs):
        pairs = list(zip(ours[0], theirs[0], strict=True))
        differing = [(n, a, b) for n, (a, b) in enumerate(pairs, 1) if a != b]
        same = ours[1] == theirs[1]
        print(
            f"{title}: {len(pairs) - len(differing)} of {len(pairs)} agree, "
            f"{ours[0].count(True)} pass; the prompts {'are the same' if same else 'DIFFER'}",
            flush=True,
        )
        for each in (
            differing[:8] + [p for p in zip(ours[1], theirs[1], strict=False) if p[0] != p[1]][:2]
        ):
            print("  ", str(each)[:600])
        self.agreed &= same and not differing

    def imported(self, name, config, files):
        config["providers"] = ["openai:chat:writer"]
        config["defaultTest"]["options"] = {"provider": "openai:chat:grader"}
        self.write(files | {"project.yaml": yaml.safe_dump(config)})
        theirs = self.theirs("project.yaml")
        imported = from_promptfoo(self.folder / "project.yaml")
        self.write(imported.files)
        flags = [f"--{flag}={value}" for flag, value in imported.runs[0].items()]
        ours = self.evaluate("--session", "s.toml", *flags)
        self.compare(f"{name}, imported", ours, theirs)
        self.compare(f"{name}, imported and exported", ours, self.exported("promptfoo"))

    def types(self):
        self.imported("Assertion types", *types_project())

    def files(self):
        self.imported("Files and a chat", *files_project())

    def own(self, form="promptfoo", part=slice(None)):
        template = (
            '{"k": 1} {{Task}} {% for t in tags %}[{{t}}]{% endfor %} {{word|upper}} «{{draft}}»'
        )
        cases = "".join(f"{json.dumps(row)}\n" for row in our_cases()[part])
        self.write({"cases.jsonl": cases, "rubric.toml": OUR_RUBRIC, "t.txt": template})
        models = ("--author", "openai:writer", "--critic", "openai:grader")
        ours = self.evaluate("--session", "s.toml", "--template", "t.txt", *models)
        self.compare(f"Our checks, as {form}", ours, self.exported(form))

    def critic(self):
        """Only the last few cases, since promptfoo starts Python for each."""
        self.own("promptfoo-critic", slice(-9, None))

    def ratings(self):
        answers = {"Sorry.": True, "No.": False, "": False, "file://sorry {{ env.HOME }}": True}
        rows = [{"task": "Do", "answer": text, "human": good} for text, good in answers.items()]
        rubric = (
            'criteria = ["Does it say sorry?"]\n[[checks]]\ntype = "not_contains"\nvalue = "tmp"'
        )
        self.write({"rated.json": json.dumps(rows), "rubric.toml": rubric})
        flags = ("--rubric", "rubric.toml", "--critic", "openai:grader", "--session", "s.toml")
        done, _ = self.ours("calibrate", "rated.json", "--json", *flags)
        assert json.loads(done.stdout)["exact"] == 1  # so the ratings are our verdicts too
        for form in ("promptfoo", "promptfoo-critic"):
            self.compare(f"Ratings, as {form}", (list(answers.values()), []), self.exported(form))
        self.server.critic = lambda seen: Reply(status=400)
        results = self.exported("promptfoo-critic")[0]
        self.server.critic = verdict
        print(f"With a critic that fails: {results.count(True)} of {len(results)} pass")
        self.agreed &= True not in results


def main(promptfoo, *names):
    agreed = True
    for name in names or ("types", "files", "own", "critic", "ratings"):
        with Server() as server, tempfile.TemporaryDirectory() as folder:
            server.author = author
            comparison = Comparison(str(Path(promptfoo).absolute()), server, Path(folder))
            getattr(comparison, name)()
            agreed &= comparison.agreed
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
