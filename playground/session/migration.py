"""Reads the tables of session formats 1 and 2 as those of format 3.

Format 2 had a `row` for each rating, which pointed to drafts. Each row becomes a case of its own,
with its answers, its labels and what the table's judge said.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from playground.rubric.rubric import parse_rubric
from playground.session.records import TABLE_JUDGE
from playground.session.references import TARGETS
from playground.text import column_name

Table = dict[str, Any]
Tables = list[tuple[str, Table]]  # each record's kind and table, in the order of their ids
_OWN_POINT = {"criterion": "question", "claims": "claims", "pair": "pick"}  # by a row's kind
_OUT_OF_REACH = "The batch is out of reach"


def migrated(tables: Tables, format: int) -> Tables:
    if format == 1:
        tables = _format_2_names(tables)
        _link_sets(tables)
    return _Migration(tables).tables


def _format_2_names(tables: Tables) -> Tables:
    """Format 1 called a case a task."""
    renamed = {"task": ("text", "task"), "draft": ("task", "case"), "stop": ("task", "case")}
    for kind, table in tables:
        if kind in renamed:
            old, new = renamed[kind]
            table[new] = table.pop(old)
    return [("case" if kind == "task" else kind, table) for kind, table in tables]


def _link_sets(tables: Tables) -> None:
    """Stores the links between sets of ratings, which format 1 worked out on each reading.

    A later set of the same name and mostly the same answers corrects a set.
    """
    sets = [t for kind, t in tables if kind == "collection" and t["kind"] == "ratings"]
    rows = defaultdict(list)
    for row in (table for kind, table in tables if kind == "row"):
        rows[row["collection"]].append(row)
    # The sets of a session that was taken in stand between its own record and its first row.
    spans = [(each["id"], row["id"]) for each in sets for row in rows[each["id"]][:1]]
    outer = {s["id"]: [start for start, end in spans if start < s["id"] < end] for s in sets}

    def answer(row: Table) -> tuple[object, ...]:
        drafts = [tables[row[key] - 1][1] for key in ("draft", "other") if key in row]
        texts = ((tables[draft["case"] - 1][1]["task"], draft["text"]) for draft in drafts)
        return row.get("criterion"), *texts

    def content(id: int) -> set[tuple[object, ...]]:
        judged = (tuple(map(r.get, ("name", "judge", "first", "second"))) for r in rows[id])
        return {answer(row) for row in rows[id] if "draft" in row} or {tuple(judged)}

    tests = [set(t.get("collections", ())) for kind, t in tables if kind == "calibration"]
    for first, second in itertools.combinations(sets, 2):
        old, new = first["id"], second["id"]
        shared = len(content(old) & content(new))
        alike = _file_of(first) == _file_of(second) and 2 * shared > len(content(old))
        tested_together = any(old in test and test & {new, *outer[new]} for test in tests)
        if alike and not tested_together and outer[old] in ([], outer[new]):
            second.setdefault("replaces", []).append(old)
    for each in (each for each in sets if outer[each["id"]]):
        each["within"] = max(outer[each["id"]])


def _file_of(collection: Table) -> str:
    return str(collection["name"]).partition(", without its earlier ")[0]


class _Migration:
    def __init__(self, old: Tables) -> None:
        self.tables: Tables = []
        self._old = {table["id"]: table for _, table in old}
        self._ids: dict[int, int] = {}
        self._points: dict[int, str] = {}  # by a draft's old id: what its row rated
        self._about: dict[int, Tables] = defaultdict(list)  # by answer: its labels and critiques
        self._answers: dict[int, list[int]] = {}  # by a row's old id
        self._rubric: Table = {}
        self._at: object = None
        members = Counter((kind, table.get("collection")) for kind, table in old)
        sets = {t["id"]: t for kind, t in old if kind == "collection"}
        rated = {id for id, each in sets.items() if each["kind"] == "ratings"}
        sessions = {id for id in rated if _file_of(sets[id]).lower().endswith(".toml")}
        self._tables = rated - sessions  # the sets whose rows were read from a table
        self._our_system = len(rated) < len(sets)
        for kind, table in old:
            self._at = table.get("at")
            if kind == "collection":
                size = members["row" if table["id"] in rated else "case", table["id"]]
                self._collection(table, table["id"] in sessions, size)
            else:
                self._record(kind, table)

    def _add(self, kind: str, table: Table) -> int:
        given = {key: value for key, value in table.items() if value is not None}
        self.tables.append((kind, {"at": self._at} | given | {"id": len(self.tables) + 1}))
        if kind in ("label", "critique") and not table.get("imported"):
            self._about[table["answer"]].append(self.tables[-1])
        return len(self.tables)

    def _copy(self, kind: str, table: Table, /, **changes: Any) -> None:
        self._ids[table["id"]] = self._add(kind, self._renumbered(table) | changes)

    def _renumbered(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict) and key not in ("columns", "odds"):
            return {name: self._renumbered(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._renumbered(item, key) for item in value]
        return self._ids[value] if key in TARGETS else value

    def _collection(self, table: Table, from_session: bool, size: int) -> None:
        logged = table["kind"] == "ratings"
        self._copy(
            "collection", table, kind=None, size=None, logged=logged, from_session=from_session
        )
        if size >= table.get("size", 0):
            self._add("collection_end", {"collection": len(self.tables)})

    def _record(self, kind: str, table: Table) -> None:
        if kind == "row":
            if table["collection"] in self._tables:
                self._row(table)
        elif kind == "row_answer":
            self._row_answer(table)
        elif kind == "draft":
            if table.get("origin") != "table":  # its row brings it
                self._copy("answer", table)
        elif kind in ("critique", "label"):
            answer, changes = self._ids[table["draft"]], _ending(table)
            if kind == "critique":
                changes |= {"answers": None, "opinions": self._renumbered(table.get("answers"))}
                for check in table.get("checks", ()):
                    check |= {"cause": "not run"} if check.get("cause") == "unchecked" else {}
            elif table["about"] == "pass":
                changes["about"] = self._points.get(table["draft"], "pass")
            changes |= {"picked": None, "chosen": "hard"} if table.get("picked") else {}
            self._copy(kind, table, draft=None, answer=answer, **changes)
        elif kind in ("setup", "candidate_setup"):
            self._copy(kind, table, our_system=self._our_system)
        elif kind == "rubric":
            self._copy(kind, table, migrated=True)
            self._rubric = self.tables[-1][1]
        elif kind != "case" or table.get("collection") not in self._tables:
            self._copy(kind, table)

    def _row(self, row: Table) -> None:
        drafts = [self._old[row[key]] for key in ("draft", "other") if key in row]
        case: Table = dict(self._old[drafts[0]["case"]] if drafts else {"group": row.get("group")})
        case |= {"collection": self._ids[row["collection"]], "name": row["name"]}
        point: str = _OWN_POINT.get(row["kind"]) or row["kind"]
        if point == "question":
            case["question"] = row["criterion"]
        elif point == "claims":
            case["own_rubric"] = "grounded = true\n" + case.get("own_rubric", "")
        elif point == "pick" and row.get("criterion"):
            case["columns"] = case.get("columns", {}) | {"criterion": row["criterion"]}
        case_id, ids = self._add("case", case), self._answers.setdefault(row["id"], [])
        for n, slot in enumerate("AB" if point == "pick" else [""]):
            answer = {"case": case_id, "origin": "log", "slot": slot, "words": row.get("words")}
            text = drafts[n]["text"] if drafts else ""
            ids.append(self._add("answer", answer | {"text": text, "has_text": bool(drafts)}))
        for draft, id in zip(drafts, ids, strict=False):
            # A corrected table shared its drafts with the one before, and so their labels.
            for kind, table in list(self._about[self._ids.get(draft["id"], 0)]):
                self._add(kind, table | {"answer": id})
            self._ids[draft["id"]] = id
            self._points[draft["id"]] = _OWN_POINT.get(row["kind"], "pass")
        on_it = {"answer": ids[0], "rubric": self._rubric["id"]}
        who = {"blind": True, "imported": True, "rater": row.get("rater"), "note": row.get("note")}
        for about, value in self._ratings(row, point):
            self._add("label", on_it | who | {"about": about, "value": value})
        judged = map(row.get, ("first", "second") if point == "pick" else ["judge"])
        for id, value in zip(ids, judged, strict=True) if row.get("recorded") else ():
            words = {"pick": "ab", "grade": ""}.get(point, ("no", "yes"))
            said = None if value is None else words[int(value)] if words else str(float(value))
            opinions = [{"about": point, "value": said}] if said else []
            recorded = {"answer": id, "critic": TABLE_JUDGE, "about": point, "opinions": opinions}
            self._add("point_critique", on_it | recorded)

    def _ratings(self, row: Table, point: str) -> Iterator[tuple[str, float | None]]:
        if ratings := row.get("ratings"):
            rubric = parse_rubric(self._rubric["text"])
            for id, about in rubric.criterion_ids.items():
                if (yes := ratings.get(column_name(id))) is not None:
                    yield about, int(yes == (rubric.questions[about].expect == "yes"))
        if "human" in row or (not ratings and ("rater" in row or "note" in row)):
            yield point, row.get("human")

    def _row_answer(self, table: Table) -> None:
        row = self._old[table["row"]]
        swapped = table.get("swapped", False)
        # A row that came with another session's set is known by its drafts.
        answers = self._answers.get(row["id"]) or [
            self._ids[row[k]] for k in ("draft", "other") if k in row
        ]
        rest = {k: v for k, v in table.items() if k not in ("row", "swapped", "answer")}
        self._copy(
            "point_critique",
            rest,
            answer=answers[swapped],
            about=_OWN_POINT[row["kind"]],
            opinions=self._renumbered([table["answer"]] if "answer" in table else []),
            **({"ending": "error"} if table.get("error") else {}) | _ending(table),
        )


def _ending(table: Table) -> Table:
    return {"ending": "out of reach"} if _OUT_OF_REACH in table.get("error", "") else {}
