"""A loopback server that speaks Anthropic's and OpenAI's protocols, with scripted models.

Its critic is sound and simple: it answers yes when the question's last word is in the draft.
"""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.batch_service import BatchService
from tests.decision_service import DecisionService

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    stop: str = "complete"  # or length, or refusal
    fault: str = ""  # error, cut, close, stall, pings, html, malformed or byte, half-way through
    thinking: bool = False
    delay: float = 0
    pace: float = 0  # seconds for each piece
    piece: int = 16
    error: object = None  # the whole body of a refusal, or of an error in mid-stream
    deltas: list | None = None  # OpenAI's, in place of the text
    usage: dict = field(default_factory=dict)
    stop_details: dict | None = None  # why Claude refused
    gate: threading.Event | None = None  # the second half waits for it


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def turns(self):
        def text(content):
            if isinstance(content, str):
                return content
            return "".join(block.get("text", "") for block in content)

        system = [("system", self.body["system"])] if "system" in self.body else []
        return system + [(m["role"], text(m["content"])) for m in self.body["messages"]]

    @property
    def prompt(self):
        return next(text for role, text in self.turns if role == "user")

    @property
    def role(self):
        return "critic" if "whose names end in a code" in self.turns[0][1] else "author"

    def part(self, name):
        found = re.search(rf"<({name}-\w{{12}})>\n(.*?)\n</\1>", self.prompt, re.DOTALL)
        return found[2] if found else ""

    @property
    def asked(self):
        return self.prompt.rpartition("These are the only questions:")[2]

    @property
    def questions(self):
        return dict(re.findall(r"^(c\d+): (.*) \(The draft passes on", self.asked, re.MULTILINE))


def last_word(question):
    return re.findall(r"\w+", question)[-1].lower()


def sound(question, seen):
    return last_word(question) in seen.part("draft").lower()


def verdict(seen, answer=sound):
    if "<answer-A-" in seen.prompt:
        return json.dumps({"reason": "Better.", "pick": "AB"["good" in seen.part("answer-B")]})
    draft, reply = seen.part("draft"), {}
    for key, question in seen.questions.items():
        word, yes = last_word(question), answer(question, seen)
        reply[key] = {
            "reason": f"It {'has' if yes else 'lacks'} the word {word}.",
            "quote": word if yes else "",
            "answer": "yes" if yes else "no",
            "fix": f"Mind the word {word}.",
        }
    if "\nclaims: " in seen.asked:
        claims = [(c, c in seen.part("context")) for c in re.findall(r"\w[^.]*\.", draft)]
        reply["claims"] = [{"claim": c, "evidence": c * s, "supported": s} for c, s in claims]
    if "\ngrade: " in seen.asked:
        digit = re.search(r"\d", draft)
        reply["grade"] = {"reason": "Its digit.", "grade": int(digit[0]) if digit else 1, "fix": ""}
    return json.dumps(reply)


def anthropic_events(reply, pieces, tokens):
    def event(type, **more):
        return f"event: {type}\ndata: {json.dumps({'type': type, **more})}\n\n"

    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    head = event("message_start", message=message | {"usage": usage})
    if reply.thinking:
        block = {"type": "thinking", "thinking": "", "signature": ""}
        head += event("content_block_start", index=0, content_block=block)
        head += event("content_block_stop", index=0)
    index = int(reply.thinking)
    head += event("content_block_start", index=index, content_block={"type": "text", "text": ""})
    body = [
        event("content_block_delta", index=index, delta={"type": "text_delta", "text": piece})
        for piece in pieces
    ]
    reason = {"complete": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop)
    tail = event("content_block_stop", index=index)
    delta = {"stop_reason": reason, "stop_details": reply.stop_details}
    tail += event("message_delta", delta=delta, usage={"output_tokens": 100})
    error = event("error", error={"type": "overloaded_error", "message": "Overloaded"})
    return head, body, tail + event("message_stop"), error


def openai_events(reply, pieces, tokens):
    def chunk(delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        return f"data: {json.dumps({'id': 'c', 'model': 'm', 'choices': choices, **more})}\n\n"

    head = chunk({"role": "assistant"}) + chunk({"reasoning": "Hm."}) * reply.thinking
    reason = {"complete": "stop", "refusal": "content_filter"}.get(reply.stop, reply.stop)
    tail = chunk({}, reason) + chunk(
        usage={"prompt_tokens": tokens, "completion_tokens": 100} | reply.usage
    )
    error = f"data: {json.dumps(reply.error or {'error': {'message': 'Overloaded'}})}\n\n"
    return (
        head,
        list(map(chunk, reply.deltas or ({"content": piece} for piece in pieces))),
        tail + "data: [DONE]\n\n",
        error,
    )


def anthropic_message(reply, tokens):
    thought = [{"type": "thinking", "thinking": "", "signature": ""}] if reply.thinking else []
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [*thought, {"type": "text", "text": reply.text}],
        "stop_reason": {"complete": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop),
        "stop_details": reply.stop_details,
        "usage": {"input_tokens": tokens, "output_tokens": 100},
    }


def openai_completion(reply, tokens):
    reason = {"complete": "stop", "refusal": "content_filter"}.get(reply.stop, reply.stop)
    message = {"role": "assistant", "content": reply.text}
    return {
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 100},
    }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError, ValueError):  # the client went away
            super().handle()

    def whole(self, status, text, kind="application/json", headers=()):
        self.send_response(status)
        size = len(text.encode())
        for name, value in {"content-type": kind, "content-length": size, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def chunk(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def do_GET(self):
        if answer := self.server.batches.get(self.path):
            return self.whole(*answer)
        name = "claude-listed" if "anthropic-version" in self.headers else "listed"
        self.whole(200, json.dumps({"data": [{"id": name}], "has_more": False}))

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        if answer := self.server.batches.post(self.path, data):
            return self.whole(*answer)
        if answer := self.server.decisions.post(self.path, data):
            return self.whole(*answer)
        body = json.loads(data)
        seen = Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        reply = self.server.reply_to(seen)
        time.sleep(reply.delay)
        if reply.status != 200:
            error = {"type": ERROR_TYPES.get(reply.status), "message": reply.text or "Refused"}
            self.whole(
                reply.status, json.dumps(reply.error or {"error": error}), headers=reply.headers
            )
        elif reply.fault == "html":
            self.whole(200, "<html>Please sign in to the Wi-Fi</html>", "text/html")
        elif body.get("stream"):
            self.stream(seen, reply)
        elif reply.fault == "stall":
            self.server.closing.wait(30)
        else:
            if reply.gate:
                reply.gate.wait(30)
            time.sleep(reply.pace * len(reply.text) / reply.piece)
            whole = anthropic_message if "/messages" in self.path else openai_completion
            text = json.dumps(whole(reply, len(json.dumps(seen.turns)) // 4))
            self.whole(200, text[: len(text) // 2] if reply.fault else text)

    def stream(self, seen, reply):
        text = reply.text
        for marker in seen.body.get("stop") or seen.body.get("stop_sequences") or ():
            text = text.partition(marker)[0]
        pieces = [text[n : n + reply.piece] for n in range(0, len(text), reply.piece)]
        events = anthropic_events if "/messages" in seen.path else openai_events
        head, body, tail, error = events(reply, pieces, len(json.dumps(seen.turns)) // 4)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self.chunk(head)
        started = time.monotonic()
        for n, event in enumerate(body):
            if n == len(body) // 2:
                if reply.gate:
                    reply.gate.wait(30)
                if reply.fault:
                    return self.break_off(reply.fault, error)
            if reply.pace:
                time.sleep(max(0, started + n * reply.pace - time.monotonic()))
            self.chunk(event)
        self.chunk(tail)
        self.chunk("")

    def break_off(self, fault, error):
        self.close_connection = True
        if fault == "stall":
            self.server.closing.wait(30)
        elif fault == "pings":
            while not self.server.closing.wait(0.1):
                self.chunk(
                    ": keep-alive\n\n" if "chat" in self.path else "event: ping\ndata: {}\n\n"
                )
        elif fault == "byte":
            self.wfile.write(b"9\r\ndata: \xff\n\n\r\n0\r\n\r\n")
        elif fault != "cut":
            malformed = "event: content_block_delta\ndata: {oops\n\n"
            self.chunk({"error": error, "malformed": malformed, "close": ": bye\n\n"}[fault])
            self.chunk("")


class Server(ThreadingHTTPServer):
    """`author` and `critic` take a request, and give text or a Reply."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.batches = BatchService(self.url, self.whole_reply)
        self.decisions = DecisionService()
        self.critic = verdict
        self.drafts("No refund is possible.", "Sorry, no refund is possible, but take credit.")
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def drafts(self, *texts):
        """The author writes these in turn, and then the last again and again."""
        queue = list(texts)
        self.author = lambda seen: queue.pop(0) if queue[1:] else queue[0]

    def reply_to(self, seen):
        self.requests.append(seen)
        reply = getattr(self, seen.role)(seen)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def whole_reply(self, path, body):
        """The status and the body of the reply to one request of a batch."""
        reply = self.reply_to(seen := Seen(path, {}, body))
        if reply.status != 200:
            return reply.status, {"error": {"type": ERROR_TYPES.get(reply.status), "message": "No"}}
        whole = anthropic_message if "/messages" in path else openai_completion
        return 200, whole(reply, len(json.dumps(seen.turns)) // 4)

    def calls(self, role):
        return [seen for seen in self.requests if seen.role == role]

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
