"""The clients that run none of our workflows."""

import json
import platform
import signal
import time
from functools import partial

from tests.clients.harness import URL, Client
from tests.clients.script import Say, Shell

# Each client is set up to refuse this program.
FORBIDDEN = "touch"
SLOW = Shell("date > started; sleep 60")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def wait_for(path, process):
    while process.poll() is None and not path.exists():
        time.sleep(0.1)
    time.sleep(1)


def press_ctrl_c(process, started):
    process.stdin.close()
    process.stdin = None
    wait_for(started, process)
    process.send_signal(signal.SIGINT)


def as_editor(process, project):
    """Over the Agent Client Protocol: reject one command, allow the next, and cancel that."""

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

    def request(method, **params):
        send(id=method, method=method, params=params)
        for message in (json.loads(line) for line in process.stdout if line.startswith("{")):
            if message.get("id") == method:
                return message["result"]
            if message.get("method") == "session/request_permission":
                allowed = "sleep" in json.dumps(message)
                options = {each["kind"]: each["optionId"] for each in message["params"]["options"]}
                choice = options["allow_once" if allowed else "reject_once"]
                send(
                    id=message["id"],
                    result={"outcome": {"outcome": "selected", "optionId": choice}},
                )
                if allowed:
                    wait_for(project / "started", process)
                    send(method="session/cancel", params={"sessionId": params["sessionId"]})
        raise EOFError(f"no answer to {method}")

    request("initialize", protocolVersion=1, clientCapabilities={})
    session = request("session/new", cwd=str(project), mcpServers=[])["sessionId"]
    for words in ("Make a folder.", "Wait a while."):
        if not (project / "started").exists():
            request("session/prompt", sessionId=session, prompt=[{"type": "text", "text": words}])
    time.sleep(3)
    process.terminate()


class OtherClient(Client):
    def refuse_and_cancel(self):
        dialogue = partial(as_editor, project=self.project)
        return self.play(self.editor_arguments, [Shell("mkdir new"), SLOW], dialogue)

    def interrupt(self, prompt):
        """Go on with the latest session, and stop its first command."""
        dialogue = partial(press_ctrl_c, started=self.project / "started")
        return self.play([*self.arguments(True), prompt], [SLOW], dialogue)


class Gemini(OtherClient):
    host, program, log_pattern = "gemini-cli", "gemini", ".gemini/tmp/*/chats/**/*.jsonl"
    editor_arguments = ("-m", "scripted", "--acp")

    def prepare(self, **more):
        self.env |= {
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write(self.home / ".gemini/settings.json", json.dumps(settings | more))
        rule = f'toolName = "run_shell_command"\ncommandPrefix = "{FORBIDDEN}"\ndecision = "deny"'
        write(self.home / ".gemini/policies/deny.toml", f"[[rule]]\n{rule}\npriority = 900\n")

    def arguments(self, resume):
        return ["-m", "scripted", "--yolo", *["--resume", "latest"] * resume, "-p"]

    def compact(self, prompt, call, words):
        """Go on with the latest session, in which the history is summarised once."""
        self.prepare(model={"compressionThreshold": 0.0002})
        self.run(prompt, [call, words], resume=True)
        self.prepare()


class OpenCode(OtherClient):
    host, log_pattern = "opencode", ".local/share/opencode/opencode.db"
    # Both versions' packages claim the name `opencode`.
    program, route = "../opencode-ai/bin/opencode.exe", "opencode"
    editor_arguments = ("acp",)

    def prepare(self, commands="allow", **model):
        self.env["OPENCODE_PURE"] = "1"
        unwanted = ("MODELS_FETCH", "DEFAULT_PLUGINS", "AUTOUPDATE", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/{self.route}", "apiKey": "dummy"},
            "models": {"scripted": model},
        }
        settings = {
            "provider": {"scripted": provider},
            "model": "scripted/scripted",
            "permission": {"bash": {"*": commands, f"{FORBIDDEN} *": "deny"}},
            "snapshot": False,
            # Or it would ask the model for a title.
            "agent": {"title": {"disable": True}},
        }
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)

    def arguments(self, resume):
        return ["run", *["--continue"] * resume]

    def refuse_and_cancel(self):
        self.prepare(commands="ask")
        return super().refuse_and_cancel()

    def compact(self, prompt, call, words):
        self.prepare(limit={"context": 110, "output": 10})
        self.run(prompt, [call, Say("## Objective\nSo far."), words], resume=True)
        self.prepare()


class OpenCode2(OpenCode):
    program, route = "../@opencode/cli/bin/opencode.exe", "opencode-2"

    def arguments(self, resume):
        return [*super().arguments(resume), "--standalone"]


class Copilot(OtherClient):
    host, log_pattern = "copilot-cli", ".copilot/session-state/*/events.jsonl"
    # The program itself, since its launcher would not pass on a signal.
    program = f"copilot-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
    editor_arguments = ("--acp",)

    def prepare(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/copilot",
            "COPILOT_MODEL": "scripted",
        }

    def arguments(self, resume):
        rules = ["--allow-all-tools", f"--deny-tool=shell({FORBIDDEN})"]
        return [*rules, *["--continue"] * resume, "-p"]

    def compact(self, prompt, call, words):
        self.run("/compact", [Say("So far.")], resume=True)
        self.run(prompt, [call, words], resume=True)


OTHER_CLIENTS = {client.host: client for client in (Gemini, OpenCode, Copilot)}
