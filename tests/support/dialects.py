"""Scripts are written with Claude Code's tools. This says the same in the other agents' words."""

import json

CALLS = ("function_call", "custom_tool_call")


def tool_names(body):
    """Codex groups an MCP server's tools in a namespace."""
    names = []
    for found in body.get("tools", ()):
        inner = [f"{found['name']}__{tool['name']}" for tool in found.get("tools", ())]
        names += inner or [found.get("name") or found["type"]]
    return names


def translated(step, offered):
    name, given = step.get("tool"), step.get("input")
    if name is None or name in offered:
        return step
    if name == "StructuredOutput":
        return {key: step[key] for key in step.keys() - {"tool", "input"}} | {"text": json.dumps(given)}
    if "exec_command" in offered:
        if name == "Bash":
            name, given = "exec_command", {"cmd": given["command"], "login": False}
        elif name == "Read":
            name, given = "exec_command", {"cmd": f"cat {given['file_path']}", "login": False}
        elif name == "Write":
            lines = "".join(f"+{line}\n" for line in given["content"].splitlines())
            name = "apply_patch"
            given = f"*** Begin Patch\n*** Add File: {given['file_path']}\n{lines}*** End Patch\n"
    elif name.startswith("mcp__") and "read" in offered:
        name = name.removeprefix("mcp__").replace("__", "_")
    elif name.lower() in offered:
        name = name.lower()
        given = {"filePath" if key == "file_path" else key: value for key, value in given.items()}
    return {**step, "tool": name, "input": given}


def responses_events(message):
    """One Messages reply as the OpenAI Responses API streams it. The first three events leave it open."""
    (block,) = message["content"]
    if block["type"] == "text":
        content = [{"type": "output_text", "text": block["text"]}]
        item = {"type": "message", "id": message["id"], "role": "assistant", "content": content}
    elif isinstance(block["input"], str):
        item = {"type": "custom_tool_call", "input": block["input"], "name": block["name"]}
    else:
        namespace, _, name = block["name"].rpartition("__")
        item = {"type": "function_call", "arguments": json.dumps(block["input"]), "name": name}
        item |= {"namespace": namespace} if namespace else {}
    item |= {"call_id": block["id"]} if "id" in block else {}
    response, used = {"id": f"resp_{message['id']}"}, message["usage"]
    usage = {**used, "total_tokens": used["input_tokens"] + used["output_tokens"]}
    return [
        {"type": "response.created", "response": response},
        *[{"type": "response.in_progress", "response": response}] * 2,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]
