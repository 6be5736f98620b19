"""Several prompts in one life of a client, where resuming for each would be a reload.

Each function takes the client's process and the prompts, and waits for each answer in turn.
"""

import json


def send(client, **message):
    client.stdin.write(json.dumps(message) + "\n")
    client.stdin.flush()


def wait(client, wanted):
    for line in client.stdout:
        print(line, end="")
        if line.startswith("{") and wanted(message := json.loads(line)):
            return message
    raise EOFError("the client ended before it answered")


def claude_code(client, prompts):
    for prompt in prompts:
        send(client, type="user", message={"role": "user", "content": prompt})
        wait(client, lambda message: message["type"] == "result")


def codex(client, prompts):
    """A number among the prompts reverts the thread to before that turn."""

    def ask(method, **params):
        send(client, id=method, method=method, params=params)
        return wait(client, lambda message: message.get("id") == method)["result"]

    ask("initialize", clientInfo={"name": "test", "version": "1"})
    send(client, method="initialized")
    thread = ask("thread/start", approvalPolicy="never", config={"bypass_hook_trust": True})
    name = thread["thread"]["id"]
    turns = []
    for prompt in prompts:
        if isinstance(prompt, int):
            ask("thread/revert", threadId=name, beforeTurnId=turns[prompt])
            continue
        started = ask("turn/start", threadId=name, input=[{"type": "text", "text": prompt}])
        turns.append(started["turn"]["id"])
        wait(
            client,
            lambda m: m.get("method") == "turn/completed" and m["params"]["threadId"] == name,
        )


def pi(client, prompts):
    for prompt in prompts:
        send(client, type="prompt", message=prompt)
        wait(client, lambda message: message["type"] == "agent_end")
