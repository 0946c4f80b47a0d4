"""A model on loopback that makes the tool calls it is given, one for each request, in each vendor's protocol."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def claude_events(call, text, number):
    tokens = {"input_tokens": 5, "output_tokens": 5}
    start = (
        {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        if call
        else {"type": "text", "text": ""}
    )
    rest = (
        {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        if call
        else {"type": "text_delta", "text": text}
    )
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": tokens}}
    yield {"type": "content_block_start", "index": 0, "content_block": start}
    yield {"type": "content_block_delta", "index": 0, "delta": rest}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "usage": tokens, "delta": {"stop_reason": "tool_use" if call else "end_turn"}}
    yield {"type": "message_stop"}


def codex_events(call, text, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"call_id": f"call_{number}", "name": name} | ({"namespace": namespace} if namespace else {})
        is_free_text = isinstance(call[1], str)
        item |= (
            {"type": "custom_tool_call", "input": call[1]}
            if is_free_text
            else {"type": "function_call", "arguments": json.dumps(call[1])}
        )
    response = {"id": f"resp_{number}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {
        "type": "response.completed",
        "response": response | {"usage": {"input_tokens": 5, "output_tokens": 5, "total_tokens": 10}},
    }


def gemini_events(call, text, _):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


class ScriptedModel(ThreadingHTTPServer):
    """After the last call it says `last_words`. `requests` holds the text of each request that offered tools.

    It also holds the judge's prompts, at which it searches for a timestamp and picks what is about UTC or sorting.
    """

    def __init__(self, calls, last_words):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.last_words, self.requests = list(calls), last_words, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "tokens" in self.path.lower():
            return self.answer("application/json", json.dumps({"input_tokens": 5, "totalTokens": 5}))
        call, text = None, model.last_words
        if "Reply with JSON and nothing else" in (whole := json.dumps(request, ensure_ascii=False)):  # as the judge
            model.requests.append(whole)
            picks = re.findall(r"\\n (\d+[a-z]) [^\\]*(?:UTC|sorted)", whole)
            text = json.dumps({"searches": ["timestamp"], "picks": picks})
        elif request.get("tools") or any(item.get("tools") for item in request.get("input", [])):  # and no mere title
            model.requests.append(whole)
            call = model.calls.pop(0) if model.calls else None
        speak = (
            claude_events if "/messages" in self.path else codex_events if "/responses" in self.path else gemini_events
        )
        events = list(speak(call, text, len(model.requests)))
        if self.path.endswith(":generateContent"):
            return self.answer("application/json", json.dumps(events[0]))
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
        return self.answer("text/event-stream", stream)

    def answer(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """Nothing is printed."""
