"""Providers and their settings, on the way in and on the way out."""

from tests.kit import write

CONFIG = """\
prompts: ["{{question}}", "Briefly: {{question}}"]
providers:
  - {id: "openai:writer", config: {temperature: 0, max_tokens: 40}}
  - {id: "openai:writer", config: {temperature: 1.2, seed: many, top_p: 1}}
tests:
  - {vars: {question: "When?"}, assert: [{type: icontains, value: nine}]}
"""


def test_providers_that_differ_in_settings_stay_apart_and_the_export_names_them(cli, server):
    imported = cli(f"import {write('p.yaml', CONFIG)} --output out")
    assert "`seed`" in imported.err
    assert "`top_p`" in imported.err
    for command in imported.out.splitlines():
        cli(command.removeprefix("playground "))
    sent = [(seen.body["temperature"], seen.body.get("max_tokens")) for seen in server.requests]
    assert sent == [(0, 40), (1.2, 16_000)] * 2
    exported = cli("export out/session.toml --to promptfoo")
    for said in (exported.out, " ".join(exported.err.split())):
        assert "Prompt 1 of 2" in said
        assert "openai:writer with temperature=0.0 max_tokens=40" in said
