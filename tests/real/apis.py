"""How each assistant's API spells a step. Every reply counts TOKENS_IN and TOKENS_OUT."""

import json
from uuid import uuid4

from tests.real.script import Read, Say, Shell, Tool, Write

TOKENS_IN, TOKENS_OUT = 120, 30


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:16]}"


def events(*pairs):
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in pairs)


def claude(step, call):
    match step:
        case Shell(command):
            step = Tool("Bash", {"command": command})
        case Write(path, content):
            step = Tool("Write", {"file_path": str(path), "content": content})
        case Read(path):
            step = Tool("Read", {"file_path": str(path)})
    if isinstance(step, Say):
        ending = "max_tokens" if step.cut else "end_turn"
        opening, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        ending, opening = "tool_use", {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": {}}
        piece = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": call.body["model"], "content": []}
    return events(
        ("message_start", {"message": head | {"usage": {"input_tokens": TOKENS_IN, "output_tokens": 0}}}),
        ("content_block_start", {"index": 0, "content_block": opening}),
        ("content_block_delta", {"index": 0, "delta": piece}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": ending}, "usage": {"output_tokens": TOKENS_OUT}}),
        ("message_stop", {}),
    )


def codex_tool(name, argument):
    """Codex's current models reach their tools through JavaScript."""
    return Tool("exec", f"text(await tools.{name}({json.dumps(argument)}))", "functions")


def codex(step, call):
    match step:
        case Shell(command):
            step = codex_tool("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        case Write(path, content):
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            step = codex_tool("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch")
        case Read(path):
            step = codex_tool("exec_command", {"cmd": f"cat '{path}'"})
    if isinstance(step, Say):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    else:
        item = {"call_id": new_id("call"), "name": step.name, "namespace": step.namespace}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    response = {"id": new_id("resp")}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return events(
        ("response.created", {"response": response}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": response | {"usage": usage}}),
    )


def gemini_reply(step):
    match step:
        case Shell(command):
            step = Tool("run_shell_command", {"command": command})
        case Write(path, content):
            step = Tool("write_file", {"file_path": str(path), "content": content})
        case Read(path):
            step = Tool("read_file", {"file_path": str(path)})
    said = isinstance(step, Say)
    part = {"text": step.text} if said else {"functionCall": {"name": step.name, "args": step.arguments}}
    counts = {"prompt": TOKENS_IN, "candidates": TOKENS_OUT, "total": TOKENS_IN + TOKENS_OUT}
    usage = {f"{name}TokenCount": number for name, number in counts.items()}
    candidate = {
        "finishReason": "MAX_TOKENS" if said and step.cut else "STOP",
        "content": {"role": "model", "parts": [part]},
    }
    return json.dumps({"candidates": [candidate], "usageMetadata": usage})


def gemini(step, call):
    return f"data: {gemini_reply(step)}\n\n"


def chat(step, call):
    shell, write, read, path, content = CHAT_TOOLS[call.assistant]
    match step:
        case Shell(command) if call.assistant == "cline":
            step = Tool(shell, {"commands": [command]})
        case Read() if call.assistant == "cline":
            step = Tool(read, {"files": [{path: str(step.path)}]})
        case Shell(command):
            step = Tool(
                shell, {"command": command} | SHELL_FIELDS.get(call.assistant, {"description": "Run a command"})
            )
        case Write():
            step = Tool(write, {path: str(step.path), content: step.content})
        case Read():
            step = Tool(read, {path: str(step.path)})
    if isinstance(step, Say):
        ending, message = "length" if step.cut else "stop", {"content": step.text}
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        tool_call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        ending, message = "tool_calls", {"content": None, "tool_calls": [tool_call]}
    streamed = call.body.get("stream")
    choice = {"index": 0, "finish_reason": ending, "delta" if streamed else "message": {"role": "assistant", **message}}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    kind = "chat.completion.chunk" if streamed else "chat.completion"
    head = {"id": new_id("chat"), "object": kind, "created": 1, "model": "scripted"}
    reply = json.dumps(head | {"choices": [choice], "usage": usage})
    return f"data: {reply}\n\ndata: [DONE]\n\n" if streamed else reply


BY_ENDPOINT = {"messages": claude, "responses": codex, "streamGenerateContent": gemini, "completions": chat}
# Many speak chat completions, and each is told by its address: URL/NAME/v1, or URL/v1 for Copilot. A row has its tools
# to run, write and read, and its words for a file's path and content.
CHAT_TOOLS = {
    "copilot": ("bash", "create", "view", "path", "file_text"),
    "opencode": ("bash", "write", "read", "filePath", "content"),
    "qwen": ("run_shell_command", "write_file", "read_file", "file_path", "content"),
    "pi": ("bash", "write", "read", "path", "content"),
    "kilo": ("bash", "write", "read", "filePath", "content"),
    "cline": ("run_commands", "editor", "read_files", "path", "new_text"),
    "droid": ("Execute", "Create", "Read", "file_path", "content"),
    "kimi": ("Bash", "Write", "Read", "path", "content"),
    "goose": ("shell", "write", "", "path", "content"),
}
SHELL_FIELDS = {"goose": {}, "droid": {"summary": "Run", "riskLevel": "low", "riskLevelReason": "It is a test"}}


def assistant_at(path, api):
    if api is not chat:
        return api.__name__
    name = path.split("/")[1]
    return name if name in CHAT_TOOLS else "copilot"
