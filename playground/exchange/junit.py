"""The runs of a test set as JUnit XML, which CI services show."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from playground.test_sets.baseline import Gate
from playground.test_sets.results import Results
from playground.text import printable
from playground.views.verdict import verdict_in_words


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def junit(runs: Mapping[str, Results], gate: Gate | None) -> str:
    """A suite for each named run. A case with no verdict is an error, and never a failure."""
    root = Element("testsuites")
    regressed = set(map(id, gate.regressions)) if gate else set()
    for name, run in runs.items():
        title = _legal(f"{run.name} · {name}")
        suite = SubElement(root, "testsuite", name=title)
        reused = {"name": "reused_drafts", "value": str(run.reused)}
        SubElement(SubElement(suite, "properties"), "property", reused)
        for result in run.cases:
            case = SubElement(suite, "testcase", classname=title, name=_legal(result.name))
            if result.unchecked:
                SubElement(case, "skipped", message=result.error)
            elif not (verdict := result.verdict):
                SubElement(case, "error", message=_legal(result.error or "Not run."))
            elif not verdict.passed:
                lead = "Regressed. " if id(result) in regressed else ""
                message = _legal(f"{lead}Missed: {verdict.misses[0].title}")
                draft = result.draft.text if result.draft else ""
                said = f"{verdict_in_words(verdict)}\n\nThe draft:\n{draft}"
                SubElement(case, "failure", message=message).text = _legal(said)
    for element in (*root, root):
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(key, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"
