"""One adapter for each wire protocol: a step of a script in, server-sent events out."""

import json
import shlex
from functools import partial
from uuid import uuid4

from tests.clients.script import Code, Edit, Read, Say, Shell, Spawn, Tool, Write


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:12]}"


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def calls(step):
    return step if isinstance(step, list) else [step]


def messages(step, request):
    """Anthropic's Messages API, for Claude Code."""
    usage = {"input_tokens": 100, "output_tokens": 20}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    yield event("message_start", message={**head, "content": [], "usage": usage})
    for index, part in enumerate(calls(step)):
        if isinstance(part, Say):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part.text}
        else:
            name, arguments = claude_tool(part)
            block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield event("content_block_start", index=index, content_block=block)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    reason = "end_turn" if isinstance(step, Say) else "tool_use"
    yield event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield event("message_stop")


def claude_tool(call):
    match call:
        case Shell(command):
            return "Bash", {"command": command}
        case Read(path):
            return "Read", {"file_path": path}
        case Write(path, text):
            return "Write", {"file_path": path, "content": text}
        case Edit(path, old, new):
            return "Edit", {"file_path": path, "old_string": old, "new_string": new}
        case Spawn(task):
            agent = {"subagent_type": "general-purpose", "run_in_background": False}
            return "Agent", {"description": "Scripted task", "prompt": task, **agent}


def responses(step, request):
    """OpenAI's Responses API, for Codex."""
    code_mode = any(item.get("type") == "additional_tools" for item in request["input"])
    response = {"id": new_id("resp")}
    yield event("response.created", response=response)
    for part in calls(step):
        for item in codex_items(part, code_mode):
            yield event("response.output_item.done", item=item)
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    yield event("response.completed", response={**response, "usage": usage})


def codex_items(part, code_mode):
    match part:
        case Say(text):
            content = [{"type": "output_text", "text": text}]
            return [{"type": "message", "role": "assistant", "content": content}]
        case Code(source):
            return [codex_call("exec", source)]
        case Spawn(task):
            child = {"task_name": new_id("task"), "message": task, "fork_turns": "none"}
            team = {"namespace": "collaboration"}
            wait = codex_call("wait_agent", {"timeout_ms": 60_000})
            return [codex_call("spawn_agent", child) | team, wait | team]
    name, arguments = codex_tool(part)
    if code_mode:
        name, arguments = "exec", f"text(await tools.{name}({json.dumps(arguments)}));"
    return [codex_call(name, arguments)]


def codex_call(name, arguments):
    call = {"name": name, "call_id": new_id("call")}
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", **call, "input": arguments}
    return {"type": "function_call", **call, "arguments": json.dumps(arguments)}


def codex_tool(call):
    match call:
        case Shell(command):
            return "exec_command", {"cmd": command, "login": False}
        case Read(path):
            return codex_tool(Shell(f"cat {shlex.quote(path)}"))
        case Write(path, text):
            change = f"*** Add File: {path}\n{marked('+', text)}"
        case Edit(path, old, new):
            change = f"*** Update File: {path}\n@@\n{marked('-', old)}{marked('+', new)}"
    return "apply_patch", f"*** Begin Patch\n{change}*** End Patch\n"


def marked(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def completions(tool, step, request):
    """OpenAI's Chat Completions API, for Pi, OpenCode and Copilot CLI."""
    if isinstance(step, Say):
        delta, reason = {"content": step.text}, "stop"
    else:
        functions = ({"name": n, "arguments": json.dumps(a)} for n, a in map(tool, calls(step)))
        tool_calls = [
            {"index": index, "id": new_id("call"), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        delta, reason = {"tool_calls": tool_calls}, "tool_calls"
    head = {"id": new_id("chat"), "model": request["model"]}
    for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason}):
        yield f"data: {json.dumps({**head, 'choices': [{'index': 0, **choice}]})}\n\n"
    usage = {
        "prompt_tokens": prompt_tokens(step),
        "prompt_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 10},
        "completion_tokens": 20,
        "completion_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": prompt_tokens(step) + 20,
    }
    if tool is not pi_tool:
        yield f"data: {json.dumps({**head, 'choices': [], 'usage': usage})}\n\n"
    yield "data: [DONE]\n\n"


def prompt_tokens(step):
    """Fewer for words than for calls, so that a small context is full once and not for ever."""
    return 60 if isinstance(step, Say) else 100


def pi_tool(call):
    match call:
        case Shell(command):
            return "bash", {"command": command}
        case Read(path):
            return "read", {"path": path}
        case Write(path, text):
            return "write", {"path": path, "content": text}
        case Edit(path, old, new):
            return "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}
        case Code(source):
            return "codemode", {"code": source}
    raise ValueError(f"Pi has no tool for {call}")


def opencode_tool(call):
    match call:
        case Shell(command):
            return "bash", {"command": command, "description": "Scripted"}
        case Read(path):
            return "read", {"filePath": path}
        case Edit(path, old, new):
            return "edit", {"filePath": path, "oldString": old, "newString": new}
        case Spawn(task):
            return "task", {"description": "Scripted", "prompt": task, "subagent_type": "general"}
        case Tool(name, arguments):
            return name, arguments


def opencode_2_tool(call):
    match call:
        case Shell(command):
            return "shell", {"command": command}
        case Spawn(task):
            return "subagent", {"description": "Scripted", "prompt": task, "agent": "general"}
    name, arguments = opencode_tool(call)
    return name, {"path" if key == "filePath" else key: each for key, each in arguments.items()}


def copilot_tool(call):
    match call:
        case Read(path):
            return "view", {"path": path}
        case Write(path, text):
            return "create", {"path": path, "file_text": text}
        case Edit(path, old, new):
            return "edit", {"path": path, "old_str": old, "new_str": new}
        case Spawn(task):
            agent = {"name": "helper", "agent_type": "general-purpose", "mode": "sync"}
            return "task", {"description": "Scripted", "prompt": task, **agent}
    return opencode_tool(call)


def generate_content(step, request):
    """Google's Gemini API, for Gemini CLI."""
    tokens = prompt_tokens(step)
    if isinstance(step, Say) and "complete_task" in json.dumps(request.get("tools")):
        step = Tool("complete_task", {"result": {"response": step.text}})
    if isinstance(step, Say):
        parts = [{"text": step.text}]
    else:
        parts = [{"functionCall": {"name": n, "args": a}} for n, a in map(gemini_tool, calls(step))]
    usage = {
        "promptTokenCount": tokens,
        "cachedContentTokenCount": 40,
        "candidatesTokenCount": 15,
        "thoughtsTokenCount": 5,
        "totalTokenCount": tokens + 20,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    yield f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"


def gemini_tool(call):
    match call:
        case Shell(command):
            return "run_shell_command", {"command": command}
        case Read(path):
            return "read_file", {"file_path": path}
        case Write(path, text):
            return "write_file", {"file_path": path, "content": text}
        case Edit(path, old, new):
            change = {"old_string": old, "new_string": new, "instruction": "Scripted"}
            return "replace", {"file_path": path, **change}
        case Spawn(task):
            return "invoke_agent", {"agent_name": "generalist", "prompt": task}
        case Tool(name, arguments):
            return name, arguments


# Gemini CLI asks for summaries on the side, without streaming.
SUMMARY = json.dumps(
    {"candidates": [{"content": {"role": "model", "parts": [{"text": "So far."}]}}]}
)
PROTOCOLS = {
    "/v1/messages": messages,
    "/v1/responses": responses,
    "/v1/chat/completions": partial(completions, pi_tool),
    "/opencode/chat/completions": partial(completions, opencode_tool),
    "/opencode-2/chat/completions": partial(completions, opencode_2_tool),
    "/copilot/chat/completions": partial(completions, copilot_tool),
    "/v1beta/models/scripted:streamGenerateContent": generate_content,
}
