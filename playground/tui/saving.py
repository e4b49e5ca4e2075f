"""Saving what the user has made, each thing to a file of its own."""

from pathlib import Path

from playground.session.file import FOLDER
from playground.session.records import Calibration, Label
from playground.tui.page import Page
from playground.tui.widgets.dialogs import Ask
from playground.tui.widgets.file_dialogs import save_as

RUBRIC, PAGE = "The rubric", "A page to send to a colleague"


async def save(page: Page, test: Calibration | None = None) -> None:
    """`test` names the set on view. Where there is only the rubric, nothing is asked."""
    from playground.calibration.csv_export import labels_csv, report_csv
    from playground.calibration.report import Report
    from playground.exchange.export import export
    from playground.tui.rubric_editor import save_rubric

    session, setup = page.session, page.session.setup
    files: dict[str, tuple[str, str]] = {}  # by title: the file's name, and its text
    if setup.system:
        files["The system prompt"] = "system.txt", f"{setup.system}\n"
    if setup.template != "{{task}}":
        files["The template"] = "template.txt", f"{setup.template}\n"
    if test and session.all(Label):
        report = Report(session, test)
        if report.every:
            files["The labels, as CSV"] = "labels.csv", labels_csv(report)
        if report.pair_items:
            files["The pairs, as CSV"] = "pairs.csv", labels_csv(report, pairs=True)
        files["The report, as CSV"] = "report.csv", report_csv(report)
    titles = [RUBRIC, *files, *([PAGE] if test else [])]
    ask = Ask("Save", "The session saves itself. What else should go to a file?", *titles)
    if (chosen := await page.app.push_screen_wait(ask) if titles[1:] else 0) is None:
        return
    if (title := titles[chosen]) == RUBRIC:
        await save_rubric(page.playground, session.rubric.text)
    elif title == PAGE:
        await save_as(
            page.app, "Save the page", "report.html", export(session, "html", page.engine.config)[0]
        )
    else:
        await save_as(page.app, f"Save {title[0].lower()}{title[1:]}", *files[title])


async def save_session(page: Page) -> None:
    file = page.engine.file
    if file:
        await file.flush()

    def move(path: Path) -> None:
        if file and path.resolve() == file.path.resolve():
            page.engine.save()
        else:
            page.engine.save_as(path)

    name = str(file.path if file else FOLDER / "session.toml")
    await save_as(page.app, "Save the session as", name, move, done="The session now goes to")
