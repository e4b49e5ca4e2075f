"""Templates as the release filled them, and as promptfoo and Jinja users write them."""

import pytest

from playground import BadInput
from playground.templates import Variables, render

PLACES = Variables(
    {
        "task": " Go ",
        "first_name": "Ada",
        "empty": "",
        "tags": "a\nb",
        "user": "{}",
        "trap": "{{task}}",
    },
    {"tags": ["a", "b"], "user": {"city": "Oslo", "items": 2}},
)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{first name}} {{ First-Name }} {{FIRST_NAME}}", "Ada Ada Ada"),
        ('{"a": {"b": 1}} {task} {{ }} }} {{ {# {%', '{"a": {"b": 1}} {task} {{ }} }} {{ {# {%'),
        ("{{trap}} {{ trap | upper }}", "{{task}} {{TASK}}"),
        ("{{ task | trim | lower }}, {{first name}}", "go, Ada"),
        ("{% for t in tags %}{{ loop.index }}{{t}} {% endfor %}", "1a 2b "),
        ("{% if empty %}x{% elseif missing %}y{% else %}z{% endif %}", "z"),
        ("{{ user.city }} {{ user.items }} {{city}} {{ tags.length }}", "Oslo 2 Oslo 2"),
        ("{% for k, v in user %}{{k}}={{v}};{% endfor %}", "city=Oslo;items=2;"),
        ('{{ tags | join(", ") }} {{ tags | dump }}', 'a, b ["a","b"]'),
        ('{% raw %}{{nobody}}{% endraw %} {"x": 1}\n', '{{nobody}} {"x": 1}\n'),
    ],
)
def test_filling(template, text):
    assert render(template, PLACES) == text


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{nobody}}", "has no column.*raw"),
        ("{{ task | nosuch }}", "Line 1"),
        ("{% if task %}open", "Line 1"),
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "limit"),
        ("{{ task * 200000000 }}", "Line 1|limit"),
        ('{% include "rubric.toml" %}', "Line 1"),
    ],
)
def test_what_cannot_be_filled_is_named(template, cause):
    with pytest.raises(BadInput, match=cause):
        render(template, PLACES)
