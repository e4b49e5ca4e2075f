"""Anthropic's and OpenAI's batch services, for the loopback server. Results come in reverse."""

import json
import re
import time
from datetime import UTC, datetime

FAILED = 500, '{"error": {"message": "Internal error"}}'


class BatchService:
    def __init__(self, url, reply):
        self.url, self.reply = url, reply
        self.made, self.files = [], {}
        self.expire = 0  # so many of the next batch's requests
        self.ended = True
        self.steps = 0
        self.before = self.after = lambda step: None  # a true result makes that step a 500

    def _step(self, act):
        self.steps = step = self.steps + 1
        if self.before(step):
            return FAILED
        answer = act()
        return (
            FAILED
            if self.after(step)
            else (200, answer if isinstance(answer, str) else json.dumps(answer))
        )

    def post(self, path, data):
        if path.endswith("/files"):
            return self._step(lambda: self._upload(data))
        return (
            self._step(lambda: self._create(path, json.loads(data))) if "batches" in path else None
        )

    def get(self, path):
        if "batches" in path or "/files/" in path:
            return self._step(lambda: self._read(path.partition("?")[0]))

    def _upload(self, data):
        self.files[id := f"file-{len(self.files)}"] = re.findall(rb'^\{"custom_id.*', data, re.M)
        return {"id": id}

    def _create(self, path, body):
        claude = "/messages" in path
        lines = (
            body["requests"] if claude else list(map(json.loads, self.files[body["input_file_id"]]))
        )
        assert len({line["custom_id"] for line in lines}) == len(lines)
        assert all(re.fullmatch(r"[\w-]{1,64}", line["custom_id"]) for line in lines)
        expired, self.expire = self.expire, 0
        results = [
            (
                line["custom_id"],
                None if n < expired else self.reply(path, line.get("params") or line["body"]),
            )
            for n, line in enumerate(lines)
        ]
        batch = {"id": f"b{len(self.made)}", "claude": claude, "results": results[::-1]}
        self.made.append(batch | {"metadata": body.get("metadata")})
        return self._described(self.made[-1])

    def _described(self, batch):
        id, size = batch["id"], len(batch["results"])
        if batch["claude"]:
            return {
                "id": id,
                "created_at": datetime.now(UTC).isoformat(),
                "processing_status": "ended" if self.ended else "in_progress",
                "request_counts": {"succeeded" if self.ended else "processing": size},
                "results_url": f"{self.url}/v1/messages/batches/{id}/results"
                if self.ended
                else None,
            }
        return {
            "id": id,
            "created_at": int(time.time()),
            "status": "completed" if self.ended else "in_progress",
            "metadata": batch["metadata"],
            "request_counts": {"completed": 0, "failed": 0, "total": size},
            "output_file_id": f"{id}-good",
            "error_file_id": f"{id}-bad",
        }

    def _read(self, path):
        if not (named := re.search(r"/b(\d+)", path)):
            listed = [b for b in reversed(self.made) if b["claude"] == ("/messages" in path)]
            return {"data": list(map(self._described, listed)), "has_more": False}
        batch = self.made[int(named[1])]
        if path.endswith("/results"):
            lines = [{"custom_id": id, "result": _claudes(reply)} for id, reply in batch["results"]]
        elif path.endswith("/content"):
            lines = [
                {"custom_id": id, **_openais(reply)}
                for id, reply in batch["results"]
                if bool(reply and reply[0] == 200) == ("-good" in path)
            ]
        else:
            return self._described(batch)
        return "".join(f"{json.dumps(line)}\n" for line in lines)


def _claudes(reply):
    if not reply:
        return {"type": "expired"}
    return (
        {"type": "succeeded", "message": reply[1]}
        if reply[0] == 200
        else {"type": "errored", "error": reply[1]}
    )


def _openais(reply):
    if not reply:
        return {"response": None, "error": {"code": "batch_expired", "message": "It expired."}}
    return {"response": {"status_code": reply[0], "body": reply[1]}}
