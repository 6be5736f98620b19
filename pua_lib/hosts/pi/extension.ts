// Installed by `pua install pi`. It forwards Pi's events to `pua hook pi` and decides nothing.
import { execFile, spawnSync } from "node:child_process";

const { program, commands, seconds } = SETTINGS;
const [file, ...words] = program;

function request(ctx, event, fields) {
  const payload = {
    hook_event_name: event,
    session_id: ctx.sessionManager.getSessionId(),
    cwd: ctx.cwd,
    provider: ctx.model?.provider,
    model: ctx.model?.id,
    ...fields,
  };
  return { input: JSON.stringify(payload), timeout: 1000 * seconds[event], windowsHide: true };
}

// Whatever goes wrong, the reply is empty and the agent carries on.
function parse(ctx, output) {
  try {
    const reply = JSON.parse(output);
    if (reply.systemMessage) notify(ctx, reply.systemMessage);
    return { ...reply, ...reply.hookSpecificOutput };
  } catch {
    return {};
  }
}

function hook(ctx, event, fields): Promise<any> {
  return new Promise((resolve) => {
    const { input, ...options } = request(ctx, event, fields);
    const child = execFile(file, words, options, (_error, output) => resolve(parse(ctx, output)));
    child.stdin?.on("error", () => {}).end(input);
  }).catch(() => ({}));
}

function notify(ctx, text) {
  if (ctx.hasUI) ctx.ui.notify(text, "info");
  else console.error(text);
}

function note(content) {
  return { customType: "pua", content, display: true };
}

function key(result) {
  return `${result?.toolCallId} ${result?.timestamp}`;
}

export default function (pi) {
  // Of a user's and a project's copy, only the first to load that finds pua does anything.
  const question = { taken: false };
  pi.events.emit("pua-lib:loaded", question);
  const started = spawnSync(file, ["--version"], { timeout: 1, windowsHide: true });
  if (question.taken || started.error?.code === "ENOENT") return;
  const leave = pi.events.on("pua-lib:loaded", (asked) => void (asked.taken = true));
  pi.on("session_shutdown", () => leave());

  let waiting: string[] = [];
  // What was said after each tool result. Pi does not keep what a `context` handler adds.
  let said = new Map<string, string>();
  let reported = "";
  let continued = false;
  // What the last stop told the person, such as how a loop ended. `pua audit` looks for it.
  let closing = "";

  async function send(ctx, event, fields = {}) {
    const reply = await hook(ctx, event, fields);
    if (reply.additionalContext) waiting.push(reply.additionalContext);
    return reply;
  }

  function take() {
    return waiting.splice(0).join("\n\n");
  }

  pi.on("session_start", async (_event, ctx) => {
    const entries = ctx.sessionManager.getEntries();
    const notes = entries.filter((entry) => entry.type === "custom" && entry.customType === "pua");
    said = new Map(notes.map(({ data }) => [data.after, data.text]));
    waiting = [];
    reported = key(entries.findLast((entry) => entry.message?.role === "toolResult")?.message);
    const source = entries.some((entry) => entry.type === "message") ? "resume" : "startup";
    await send(ctx, "SessionStart", { source, tools: pi.getActiveTools() });
  });

  pi.on("input", async (event, ctx) => {
    if (event.source === "extension") return;
    continued = false;
    const reply = await send(ctx, "UserPromptSubmit", { prompt: event.text });
    if (reply.decision !== "block") return;
    notify(ctx, reply.reason);
    return { action: "handled" };
  });

  pi.on("before_agent_start", () => (waiting.length ? { message: note(take()) } : undefined));

  pi.on("tool_call", async (event, ctx) => {
    const call = { tool_name: event.toolName, tool_input: event.input };
    const reply = await send(ctx, "PreToolUse", { ...call, tool_use_id: event.toolCallId });
    Object.assign(event.input, reply.updatedInput);
    if (reply.permissionDecision !== "deny") return;
    // Pi's own words for a refusal, by which its log tells one from a failure.
    return { block: true, reason: `${reply.permissionDecisionReason}\nTool execution was blocked` };
  });

  // Pi waits for this before each request, and it holds the results in the order of the log.
  pi.on("context", async ({ messages }, ctx) => {
    const at = messages.findLastIndex((message) => message.role === "assistant");
    const results = messages.slice(at + 1).filter((message) => message.role === "toolResult");
    if (results.length && key(results.at(-1)) !== reported) {
      reported = key(results.at(-1));
      const tool_calls = results.map((result) => ({
        tool_name: result.toolName,
        tool_input: messages[at].content.find((part) => part.id === result.toolCallId)?.arguments,
        tool_use_id: result.toolCallId,
        tool_response: result.content.filter((part) => part.type === "text"),
        failed: result.isError,
        nested_calls: result.nestedCalls,
      }));
      await send(ctx, "PostToolBatch", { tool_calls });
    }
    if (waiting.length && results.length) {
      const entry = { after: key(results.at(-1)), text: take() };
      said.set(entry.after, entry.text);
      pi.appendEntry("pua", entry);
      if (ctx.hasUI) notify(ctx, entry.text);
    }
    const withNote = (message) => {
      const text = message.role === "toolResult" && said.get(key(message));
      const { timestamp } = message;
      return text ? [message, { role: "custom", ...note(text), timestamp }] : [message];
    };
    return { messages: messages.flatMap(withNote) };
  });

  pi.on("session_before_compact", async (_event, ctx) => void (await send(ctx, "PreCompact")));

  pi.on("session_compact", async (_event, ctx) => {
    await send(ctx, "SessionStart", { source: "compact", tools: pi.getActiveTools() });
    if (waiting.length) pi.sendMessage(note(take()));
  });

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant" || message.stopReason !== "stop") return;
    if (message.content.some((part) => part.type === "toolCall")) return;
    const last_assistant_message = message.content.map((part) => part.text ?? "").join("");
    const fields = { last_assistant_message, stop_hook_active: continued };
    // Pi does not wait for this event. Without a screen it would exit, so the hook must block.
    const reply = ctx.hasUI
      ? await hook(ctx, "Stop", fields)
      : parse(ctx, spawnSync(file, words, request(ctx, "Stop", fields)).stdout);
    closing = reply.systemMessage ?? "";
    continued = reply.decision === "block";
    if (continued) pi.sendMessage(note(reply.reason), { triggerTurn: true, deliverAs: "followUp" });
  });

  pi.on("agent_end", () => {
    if (closing) pi.appendEntry("pua", { text: closing });
    closing = "";
  });

  pi.on("session_shutdown", async (_event, ctx) => void (await send(ctx, "SessionEnd")));

  for (const [name, description] of Object.entries(commands)) {
    pi.registerCommand(name, {
      description,
      handler: async (typed, ctx) => {
        const reply = await send(ctx, "UserPromptSubmit", { prompt: `/${name} ${typed}` });
        if (reply.decision === "block") notify(ctx, reply.reason);
        else if (waiting.length) pi.sendMessage(note(take()), { triggerTurn: true });
        // Without a screen, Pi exits when a command returns.
        if (!ctx.hasUI) await ctx.waitForIdle();
      },
    });
  }
}
