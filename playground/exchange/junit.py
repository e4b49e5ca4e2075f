"""The runs of a test set as JUnit XML, which CI services show."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from playground.test_sets.baseline import Gate
from playground.test_sets.matrix import Matrix
from playground.text import printable
from playground.views.verdict import verdict_in_words


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def junit(matrix: Matrix, gate: Gate | None) -> str:
    """A suite for each run. A case with no verdict is an error, and never a failure."""
    root = Element("testsuites")
    regressed = {result.case.id for result in gate.regressions} if gate else set()
    for name, run in zip(matrix.names, matrix.runs, strict=True):
        title = _legal(f"{run.collection.name} · {name}")
        suite = SubElement(root, "testsuite", name=title)
        for result in run.cases:
            case = SubElement(suite, "testcase", classname=title, name=_legal(result.case.name))
            if not (verdict := result.verdict):
                SubElement(case, "error", message=_legal(result.error or "Not run."))
            elif not verdict.passed:
                lead = (
                    "Regressed. " if run is matrix.runs[-1] and result.case.id in regressed else ""
                )
                message = _legal(f"{lead}Missed: {verdict.misses[0].title}")
                draft = result.draft.text if result.draft else ""
                said = f"{verdict_in_words(verdict)}\n\nThe draft:\n{draft}"
                SubElement(case, "failure", message=message).text = _legal(said)
    for element in (*root, root):
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(key, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"
