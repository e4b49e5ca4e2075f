"""Command lines whose results under release ddf498d are frozen in `samples/commands-1.json`."""

from tests.kit import BAD, GOOD, RUBRIC, write
from tests.server import Reply, verdict

TINY = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = {
    "good.txt": GOOD,
    "bad.txt": BAD,
    "refused.txt": "The server refuses to judge this.",
    "context.txt": BAD,
    "system.txt": "Be brief.",
    "template.txt": '{{task}} Write to {{First Name}}, and keep {braces} and {"a": 1}.',
    "sign-off.toml": f"sign_off = true\n{RUBRIC}",
    "graded.toml": 'grounded = true\npass_grade = 2\n[scale]\n1 = "Poor"\n2 = "Fine"\n',
    "cases.csv": "id,task,first name,format\na,Refuse.,Sam,\nb,Decline.,Kim,json\n",
    "rated.csv": f'task,answer,human\nNo.,"{GOOD}",pass\nNo.,{BAD},fail\nNo.,Sorry.,pass\n',
    "renamed.csv": "mark,judge\n3,3\n1,2\n2,2\n",
    "own.csv": "context,answer,criterion,human\nA b.,A b.,,supported\n,A cat,Has it a cat?,yes\n",
    "pairs.csv": "task,answer_a,answer_b,human\nGreet.,good,bad,A\nGreet.,bad,good,A\n",
}
R = "--rubric rubric.toml"
COMMANDS = [
    f"run {R} --json --no-save",
    f"run Hello {R} --json --revisions 0 --system system.txt --session s.toml",
    f"run {R} --json --no-save --budget 0",
    "run --rubric sign-off.toml --json --no-save --author openai:a --critic ollama:b --fresh",
    f"judge good.txt {R} --json --task Refuse. --format json",
    f"judge bad.txt {R} --json",
    f"judge refused.txt {R} --json",
    "judge bad.txt --rubric graded.toml --context context.txt --json",
    f"judge missing.txt {R} --json",
    f"calibrate rated.csv {R} --json --jobs 2",
    "calibrate renamed.csv --column human=mark --long-words 3 --json",
    "calibrate own.csv pairs.csv --json",
    f"eval cases.csv {R} --json --jobs 1 --template template.txt",
    f"eval cases.csv {R} --json --jobs 1 --revisions 1 --min-score 5 --prefill So",
]
# For each stored session, the commands that wrote it. To run them again asks no model.
SESSIONS = {
    "run-1.toml": [f"run {R} --context context.txt", f"judge good.txt {R} --context context.txt"],
    "ratings-1.toml": [f"calibrate rated.csv {R}", "calibrate own.csv pairs.csv"],
    "test-set-1.toml": [f"eval cases.csv {R} --jobs 1 --template template.txt --revisions 1"],
    "local-1.toml": [f"judge bad.txt {R} --critic {TINY}"],
}


def set_scene(server):
    for name, text in FILES.items():
        write(name, text)
    server.author = lambda seen: GOOD if len(seen.turns) > 2 else BAD
    server.critic = lambda s: Reply(verdict(s), 400 if "refuses" in s.part("draft") else 200)
