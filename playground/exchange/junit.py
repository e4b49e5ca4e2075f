"""The runs of a test set as JUnit XML, which CI services show."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from playground.test_sets.outcome import Outcome
from playground.text import printable
from playground.views.verdict import verdict_in_words


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _fill(suite: Element, outcome: Outcome) -> None:
    def add(name: str, tag: str = "", message: str = "", text: str = "") -> None:
        case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_legal(name))
        if tag:
            SubElement(case, tag, message=_legal(message)).text = _legal(text)

    reused = {"name": "reused_drafts", "value": str(outcome.run.reused)}
    SubElement(SubElement(suite, "properties"), "property", reused)
    gate, failing = outcome.gate, set(map(id, outcome.failing))
    leads = {id(r): "Regressed. " for r in gate.regressions} if gate else {}
    leads |= {id(r): "Unstable. " for r in gate.unstable} if gate else {}
    for result in outcome.run.cases:
        if result.unchecked:
            add(result.name, "skipped", result.error)
        elif not (verdict := result.verdict):
            add(result.name, "error", result.error or "Not run.")
        elif verdict.passed and id(result) not in failing:
            add(result.name)
        else:
            red = id(result) in failing
            lead = leads.get(id(result), "" if red else "Failed, which the gate allows. ")
            what = f"Fails on: {verdict.misses[0].title}" if verdict.misses else "Rejected."
            draft = result.draft.text if result.draft else ""
            said = f"{verdict_in_words(verdict)}\n\nThe draft:\n{draft}"
            add(result.name, "failure" if red else "skipped", lead + what, said)
    for old in gate.missing if gate else ():
        add(old.name, "failure", "Missing. It is in the baseline, and not in this run.")
    if outcome.error and not outcome.run.unjudged:
        add("The gate", "error", outcome.error)
    elif not outcome.error and (outcome.shortfalls or outcome.state == "wants sign-off"):
        add("The gate", "failure", outcome.why)


def junit(outcomes: Mapping[str, Outcome]) -> str:
    """A suite for each named run. It has a failure or an error only if the status is not 0."""
    root = Element("testsuites")
    for name, outcome in outcomes.items():
        _fill(SubElement(root, "testsuite", name=_legal(f"{outcome.run.name} · {name}")), outcome)
    for element in (*root, root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for key, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(key, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"
