"""Stand-ins on loopback for each provider's own API, which enforce that provider's rules.

Each reads a request into the form of Chat Completions, so that one script drives them all.
"""

import base64
import hashlib
import json
import re
import struct
import zlib
from itertools import pairwise

from tests.endpoint import Endpoint, Fail, Say, _chunks, _Handler, _pieces, completion

BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
NEEDS_NO_REASONING = (
    "Function tools with reasoning_effort are not supported for this model in "
    "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to "
    "'none'."
)
BETA = "thinking-binding-controls-2026-08-01"


class Broken(Exception):
    """A rule of the API."""


def require(condition, rule):
    if not condition:
        raise Broken(rule)


def said(role, content, calls=(), answers=None):
    """`calls` are (id, name, arguments)."""
    calls = [{"id": i, "function": {"name": n, "arguments": a}} for i, n, a in calls]
    return {"role": role, "content": content, "tool_calls": calls, "tool_call_id": answers}


def declared(names):
    return [{"function": {"name": name}} for name in names]


def tool_names(body):
    return [tool["function"]["name"] for tool in body.get("tools") or ()]


def events(*items, named=False):
    lines = [f"data: {json.dumps(item)}\n\n" for item in items]
    if named:
        lines = [f"event: {e['type']}\n{line}" for e, line in zip(items, lines, strict=True)]
    return "text/event-stream", "".join(lines).encode()


def whole(data):
    return "application/json", json.dumps(data).encode()


def without(key, value):
    if isinstance(value, dict):
        return {k: without(key, v) for k, v in value.items() if k != key}
    return [without(key, item) for item in value] if isinstance(value, list) else value


def digest(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class Api(Endpoint):
    """`requests` are as the script sees them, `sent` as they came, and `broken` the refusals."""

    max_tools = None

    def __init__(self, script=()):
        super().__init__(script)
        self.server.RequestHandlerClass = _ApiHandler
        self.host = self.url.removesuffix("/v1")
        self.sent, self.broken = [], []

    def respond(self, path, body, headers):
        self.sent.append(body)
        try:
            request = self.read(path, body, headers)
            calls = [c for m in request["messages"] for c in m.get("tool_calls") or ()]
            names = tool_names(request)
            require(len(names) <= (self.max_tools or len(names)), "too many tools")
            require(len(names) == len(set(names)), "tool names must be unique")
            for name in [*names, *(call["function"]["name"] for call in calls)]:
                require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "a name breaks the pattern")
            reply, number = self.reply_to(request, {"path": path, **headers})
        except Broken as rule:
            self.broken.append(str(rule))
            reply = Fail(400, str(rule))
        if isinstance(reply, Fail):
            return (200 if reply.in_stream else reply.status), reply.headers, *self.error(reply)
        calls = [(f"call_{number}_{n}", call[0], call[1]) for n, call in enumerate(reply.calls)]
        return 200, {}, *self.write(path, body, reply, calls, number)

    def error(self, fail):
        return whole({"error": {"message": fail.message, "code": fail.code}})

    def get(self, path):
        return None


class _ApiHandler(_Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._write(*self.server.endpoint.respond(self.path, body, headers))

    def do_GET(self):
        found = self.server.endpoint.get(self.path)
        self._write(200 if found else 404, {}, *whole(found))

    def _write(self, status, headers, kind, data):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class Completions(Api):
    """OpenAI, with both of its APIs."""

    max_tools = 128
    tools_need_no_reasoning = True

    def model(self, **options):
        return super().model("gpt-6-luna", **{"use_responses_api": False, **options})

    def read(self, path, body, headers):
        if path.endswith("/responses"):
            return self._read_responses(body)
        if body.get("tools") and self.tools_need_no_reasoning:
            require(body.get("reasoning_effort") == "none", NEEDS_NO_REASONING)
        for message in body["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            plain = all(set(block) == {"type", "text"} for block in blocks)
            require(plain or message["role"] == "user", "only a user's message may hold media")
        return body

    def _read_responses(self, body):
        messages = []
        for before, item in pairwise([{}, *body["input"]]):
            if item["type"] == "function_call":
                led = before.get("type") in ("reasoning", "message", "function_call")
                require(led or "id" not in item, "a call lacks its reasoning item")
                if messages[-1]["role"] != "assistant":
                    messages.append(said("assistant", ""))
                call = item["call_id"], item["name"], item["arguments"]
                messages[-1]["tool_calls"] += said("", "", [call])["tool_calls"]
            elif item["type"] == "function_call_output":
                messages.append(said("tool", item["output"], answers=item["call_id"]))
            elif item["type"] == "message":
                messages.append(said(item["role"], item["content"]))
        names = [tool.get("name", tool["type"]) for tool in body.get("tools", ())]
        return {"messages": messages, "tools": declared(names)}

    def write(self, path, body, reply, calls, number):
        if path.endswith("/responses"):
            return self._write_response(body, reply, calls, number)
        if body.get("stream"):
            return events(*_chunks(reply, body, number))
        return whole(completion(reply, body, number))

    def _write_response(self, body, reply, calls, number):
        items = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
        if reply.text:
            text = [{"type": "output_text", "text": reply.text, "annotations": []}]
            items += [{"type": "message", "id": f"m{number}", "role": "assistant", "content": text}]
        for call_id, name, args in calls:
            call = {"call_id": call_id, "name": name, "arguments": json.dumps(args)}
            items.append({"type": "function_call", "id": f"fc_{call_id}", **call})
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        response = {"id": f"resp_{number}", "model": body["model"], "status": "completed"}
        response |= {"object": "response", "created_at": 1, "output": items, "usage": usage}
        if not body.get("stream"):
            return whole(response)
        stream = [{"type": "response.created", "response": {**response, "output": []}}]
        for index, item in enumerate(items):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0}
            empty = {k: type(v)() if k in ("arguments", "content") else v for k, v in item.items()}
            stream.append({"type": "response.output_item.added", "item": empty, **place})
            kind = "output_text" if item["type"] == "message" else "function_call_arguments"
            for piece in _pieces(reply.text if "content" in item else item.get("arguments")):
                stream.append({"type": f"response.{kind}.delta", "delta": piece, **place})
            stream.append({"type": "response.output_item.done", "item": item, **place})
        return events(*stream, {"type": "response.completed", "response": response}, named=True)


class Responses(Completions):
    def model(self, **options):
        return super().model(use_responses_api=True, **options)


class Anthropic(Api):
    def model(self, **options):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model="claude-haiku-5-5", base_url=self.host, api_key="k", **options)

    def signature(self, body, count):
        prefix = body.get("system"), body.get("tools"), body["messages"][:count]
        return digest(without("cache_control", list(prefix)))

    def read(self, path, body, headers):
        binding = body.get("thinking", {}).get("block_binding")
        require(not binding or BETA in headers.get("anthropic-beta", ""), "block_binding: unknown")
        require(json.dumps(body).count('"cache_control"') <= 4, "too many breakpoints")
        system = body["system"]
        messages = [said("system", system if isinstance(system, str) else system[0]["text"])]
        for number, message in enumerate(body["messages"]):
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            calls, rest = [], []
            for block in blocks:
                if block["type"] == "thinking":
                    require(binding or block["signature"] == self.signature(body, number), BOUND)
                elif block["type"] == "tool_use":
                    calls.append((block["id"], block["name"], json.dumps(block["input"])))
                elif block["type"] == "tool_result":
                    messages.append(said("tool", block["content"], answers=block["tool_use_id"]))
                else:
                    require(block["type"] in ("text", "image"), "an unknown kind of block")
                    rest.append(block.get("text") or str(block))
            if calls or rest:
                messages.append(said(message["role"], "\n".join(rest), calls))
        return {"messages": messages, "tools": declared(t["name"] for t in body.get("tools", ()))}

    def error(self, fail):
        error = {"type": "error", "error": {"type": fail.code or "error", "message": fail.message}}
        return events(error, named=True) if fail.in_stream else whole(error)

    def write(self, path, body, reply, calls, number):
        signature = self.signature(body, None)
        blocks = [{"type": "thinking", "thinking": "Hm.", "signature": signature}]
        blocks += [{"type": "text", "text": reply.text}] if reply.text else []
        blocks += [
            {"type": "tool_use", "id": i, "name": name, "input": args, "caller": {"type": "direct"}}
            for i, name, args in calls
        ]
        usage = dict(zip(("input_tokens", "output_tokens"), reply.usage, strict=True))
        usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = reply.cache
        end = {"stop_reason": reply.finish or ("tool_use" if calls else "end_turn")}
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "usage": usage}
        message |= {"model": body["model"], "content": []}
        if not body.get("stream"):
            return whole({**message, **end, "content": blocks})
        stream = [{"type": "message_start", "message": message}]
        for index, block in enumerate(blocks):
            if block["type"] == "thinking":
                start = {"thinking": "", "signature": ""}
                deltas = [("thinking", "thinking", "Hm."), ("signature", "signature", signature)]
            elif block["type"] == "text":
                start, deltas = {"text": ""}, [("text", "text", p) for p in _pieces(reply.text)]
            else:
                pieces = _pieces(json.dumps(block["input"]))
                start, deltas = {"input": {}}, [("input_json", "partial_json", p) for p in pieces]
            own = [{"type": "content_block_start", "content_block": block | start}]
            for kind, key, piece in deltas:
                delta = {"type": f"{kind}_delta", key: piece}
                own.append({"type": "content_block_delta", "delta": delta})
            stream += [{**e, "index": index} for e in (*own, {"type": "content_block_stop"})]
        stream += [{"type": "message_delta", "delta": end, "usage": usage}]
        return events(*stream, {"type": "message_stop"}, named=True)


class Gemini(Api):
    max_tools = 512
    signature = base64.b64encode(b"thoughts" * 300).decode()

    def model(self, **options):
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(
            model="gemini-3.5-flash-lite", base_url=self.host, api_key="k", **options
        )

    def read(self, path, body, headers):
        messages, unanswered = [said("system", body["systemInstruction"]["parts"][0]["text"])], []
        for number, content in enumerate(body["contents"]):
            calls, rest = [], []
            for part in content["parts"]:
                if call := part.get("functionCall"):
                    signed = part.get("thoughtSignature", self.signature) == self.signature
                    require(signed, "Corrupted thought signature.")
                    calls.append((f"{number}_{len(calls)}", call["name"], json.dumps(call["args"])))
                elif result := part.get("functionResponse"):
                    call_id, name, _ = unanswered.pop(0)
                    require(name == result["name"], "a response is named unlike its call")
                    messages.append(said("tool", str(result["response"]), answers=call_id))
                else:
                    rest.append(part.get("text") or str(part))
            unanswered += calls
            if calls or rest:
                role = "assistant" if content["role"] == "model" else "user"
                messages.append(said(role, "\n".join(rest), calls))
        tools = [f for tool in body.get("tools", ()) for f in tool.get("functionDeclarations", ())]
        return {"messages": messages, "tools": declared(tool["name"] for tool in tools)}

    def error(self, fail):
        error = {"code": fail.status, "message": fail.message, "status": fail.code}
        if delay := fail.headers.get("delay"):
            kind = "type.googleapis.com/google.rpc.RetryInfo"
            error["details"] = [{"@type": kind, "retryDelay": delay}]
        return whole({"error": error})

    def write(self, path, body, reply, calls, number):
        def chunk(parts, **end):
            usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
            candidate = {"content": {"role": "model", "parts": parts}, **end}
            return {"candidates": [candidate], "usageMetadata": usage}

        asked = [{"functionCall": {"name": name, "args": args}} for _, name, args in calls]
        for first in asked[:1]:
            first["thoughtSignature"] = self.signature
        streams = "streamGenerateContent" in path
        texts = [{"text": t} for t in (_pieces(reply.text) if streams else [reply.text]) if t]
        last = chunk(asked if streams else texts + asked, finishReason=reply.finish or "STOP")
        if reply.finish == "BLOCKED":
            last = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        return events(*(chunk([text]) for text in texts), last) if streams else whole(last)


def _frame(data, **headers):
    """A message of Amazon's event stream format."""
    head = b"".join(
        bytes([len(name) + 1])
        + f":{name.replace('_', '-')}".encode()
        + struct.pack(">BH", 7, len(v))
        + v.encode()
        for name, v in headers.items()
    )
    payload = json.dumps(data).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(payload), len(head))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + payload
    return message + struct.pack(">I", zlib.crc32(message))


class Bedrock(Api):
    def model(self, **options):
        from langchain_aws import ChatBedrockConverse

        return ChatBedrockConverse(
            model="anthropic.claude-haiku-5-5",
            endpoint_url=self.host,
            region_name="us-east-1",
            aws_access_key_id="k",
            aws_secret_access_key="k",
            disable_streaming=False,
            **options,
        )

    def signature(self, body, count):
        return digest(body["system"], body.get("toolConfig"), body["messages"][:count])

    def read(self, path, body, headers):
        more = body.get("additionalModelRequestFields", {})
        lenient = "block_binding" in more.get("thinking", {}) and BETA in more["anthropic_beta"]
        messages = [said("system", body["system"][0]["text"])]
        for number, message in enumerate(body["messages"]):
            calls, rest = [], []
            for block in message["content"]:
                if thinking := block.get("reasoningContent"):
                    signature = thinking["reasoningText"]["signature"]
                    require(lenient or signature == self.signature(body, number), BOUND)
                elif call := block.get("toolUse"):
                    require("toolConfig" in body, "toolUse needs toolConfig")
                    calls.append((call["toolUseId"], call["name"], json.dumps(call["input"])))
                elif result := block.get("toolResult"):
                    messages.append(said("tool", result["content"], answers=result["toolUseId"]))
                else:
                    rest.append(block.get("text") or str(block))
            if calls or rest:
                messages.append(said(message["role"], "\n".join(rest), calls))
        tools = body.get("toolConfig", {}).get("tools", ())
        names = [(tool.get("toolSpec") or tool["systemTool"])["name"] for tool in tools]
        return {"messages": messages, "tools": declared(names)}

    def error(self, fail):
        if fail.in_stream:
            frame = _frame(
                {"message": fail.message}, message_type="exception", exception_type=fail.code
            )
            return "application/vnd.amazon.eventstream", frame
        return whole({"message": fail.message, "__type": fail.code or "ValidationException"})

    def write(self, path, body, reply, calls, number):
        thinking = {"text": "Hm.", "signature": self.signature(body, None)}
        end = {"stopReason": reply.finish or ("tool_use" if calls else "end_turn")}
        usage = {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}
        counts = {"usage": usage, "metrics": {"latencyMs": 1}}
        if not path.endswith("-stream"):
            blocks = [{"reasoningContent": {"reasoningText": thinking}}]
            blocks += [{"text": reply.text}] if reply.text else []
            blocks += [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
            message = {"role": "assistant", "content": blocks}
            return whole({"output": {"message": message}, **end, **counts})

        def delta(index, **piece):
            return "contentBlockDelta", {"contentBlockIndex": index, "delta": piece}

        stream = [("messageStart", {"role": "assistant"})]
        stream += [delta(0, reasoningContent={key: value}) for key, value in thinking.items()]
        stream += [delta(1, text=piece) for piece in _pieces(reply.text)]
        for index, (call_id, name, args) in enumerate(calls, 2):
            start = {"toolUse": {"toolUseId": call_id, "name": name}}
            stream.append(("contentBlockStart", {"contentBlockIndex": index, "start": start}))
            stream += [delta(index, toolUse={"input": p}) for p in _pieces(json.dumps(args))]
        stream += [("messageStop", end), ("metadata", counts)]
        frames = [_frame(data, message_type="event", event_type=kind) for kind, data in stream]
        return "application/vnd.amazon.eventstream", b"".join(frames)


class Ollama(Api):
    """Both of its APIs. Like the real one, it drops old messages to fit its context."""

    context, tells_context = 4096, True

    def model(self, **options):
        from langchain_ollama import ChatOllama

        return ChatOllama(model="small", base_url=self.host, **options)

    def get(self, path):
        loaded = {"models": [{"name": "small:latest", "context_length": self.context}]}
        return loaded if path == "/api/ps" and self.tells_context else None

    def read(self, path, body, headers):
        def tokens():
            texts = (str(message.get("content")) for message in (system, *rest))
            return len(str(body.get("tools")) + "".join(texts)) // 4

        system, *rest = body["messages"]
        while tokens() > self.context and rest[1:]:
            may_truncate = path != "/api/chat" or body.get("truncate", True)
            require(may_truncate, "the input length exceeds the context length")
            del rest[0]
        body["read"] = tokens()
        # It pairs no calls with results, so they are given ids that the endpoint accepts.
        messages = [said("system", system["content"])]
        for number, message in enumerate(rest):
            if message["role"] == "tool":
                messages.append(said("assistant", "", [(f"c{number}", "any", "")]))
            messages.append(said(message["role"], message.get("content"), answers=f"c{number}"))
        return {"messages": messages, "tools": body.get("tools")}

    def error(self, fail):
        return whole({"error": fail.message})

    def write(self, path, body, reply, calls, number):
        if path != "/api/chat":
            reply = Say(reply.text, reply.calls, usage=(body["read"], 10))
            return Completions.write(self, path, body, reply, calls, number)
        asked = [{"function": {"name": name, "arguments": args}} for _, name, args in calls]
        lines = [{"message": {"role": "assistant", "content": p}} for p in _pieces(reply.text)]
        end = {"done": True, "done_reason": "stop", "prompt_eval_count": body["read"]}
        last = {"role": "assistant", "content": "", "tool_calls": asked}
        lines.append({"message": last, **end, "eval_count": 10})
        return "application/x-ndjson", "\n".join(map(json.dumps, lines)).encode()


APIS = [Completions, Responses, Anthropic, Gemini, Bedrock, Ollama]
