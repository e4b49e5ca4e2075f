"""What the author is told when it writes test cases."""

CASES = """\
Write {number} different test cases for this kind of task: {description}

Each case is one self-contained request, as a user would type it. Its format is what the answer \
must be written in: python, json, regex, toml, or text for anything else.{existing}

Reply with one JSON object in this shape:
{{"cases": [{{"task": "the request", "format": "text"}}]}}"""

CASES_EXISTING = """

Do not repeat these:
{tasks}"""
