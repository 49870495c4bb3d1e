"""Hands Hermes' events to twiceshy. Written by `twiceshy init`; `twiceshy uninstall` removes it."""

import functools
import importlib
import json
import logging
import os
import subprocess
import threading
from typing import Any

BINARY = "__BINARY__"
EVENTS = ("pre_llm_call", "pre_tool_call", "post_tool_call", "pre_verify", "post_llm_call")

log = logging.getLogger("twiceshy")
# Calls from inside `execute_code` name only their task.
sessions: dict[str, str] = {}
advice: dict[str, str] = {}


def folder(task: str) -> str:
    """Where the task's terminal is now, which Hermes tells no hook."""
    try:
        return str(importlib.import_module("tools.file_tools")._resolve_base_dir(task or "default"))
    except Exception:  # noqa: BLE001 - this is private to Hermes, and may change
        return os.getcwd()


def ask(event: str, extra: dict[str, Any]) -> Any:
    task = extra.get("task_id") or ""
    session = extra.pop("session_id", "") or sessions.get(task, "")
    if event == "pre_llm_call":
        sessions[task] = session
        if len(sessions) > 1000:
            del sessions[next(iter(sessions))]
    history = extra.pop("conversation_history", None) or []
    # Compaction drops what was added to earlier prompts.
    extra["briefed"] = any("[twiceshy]" in str(turn.get("api_content")) for turn in history if isinstance(turn, dict))
    extra["thread"] = threading.current_thread().name
    payload = {
        "hook_event_name": event,
        "tool_name": extra.pop("tool_name", None),
        "tool_input": extra.pop("args", None),
        "session_id": session,
        "cwd": folder(task),
        "extra": extra,
    }
    stdin = json.dumps(payload, default=str).encode()
    done = subprocess.run([BINARY, "hook", "hermes"], input=stdin, capture_output=True, timeout=10, check=False)
    return json.loads(done.stdout or "{}")


def forward(event: str, **extra: Any) -> Any:
    try:
        answer = ask(event, extra)
        if "notice" in answer:
            log.warning("%s", answer.pop("notice"))
        if event == "pre_tool_call" and "context" in answer:
            advice[extra.get("tool_call_id", "")] = answer.pop("context")
        return answer or None
    except Exception as error:  # noqa: BLE001 - the plugin must never throw
        log.warning("twiceshy checked nothing: %s", error)
        return None


def add_advice(result: Any = None, tool_call_id: str = "", **_: Any) -> str | None:
    text = advice.pop(tool_call_id, None)
    if not text or not isinstance(result, str):
        return None
    try:
        # Hermes counts an edit, and lets the agent be sent back, only if its result is still JSON.
        return json.dumps({**json.loads(result), "advice": text}, ensure_ascii=False)
    except (TypeError, ValueError):
        return f"{result}\n\n{text}"


def register(ctx: Any) -> None:
    for event in EVENTS:
        ctx.register_hook(event, functools.partial(forward, event))
    ctx.register_hook("transform_tool_result", add_advice)
