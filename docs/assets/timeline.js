// The Sessions page. #session=ID&call=N&why=TEXT opens a session at a call; without a session it
// shows the table. Log text goes in as text nodes only.
(async () => {
  const [listPage, page] = ["pua-sessions", "pua-timeline"].map((id) => document.getElementById(id));
  if (!page) return;
  const [summary, facts, plot, back, name, partPicker, onlyTrouble, calls] = [
    ".pua-lead", "dl", ".pua-plot", "nav a", "nav span", "select", "[type=checkbox]", "tbody",
  ].map((selector) => page.querySelector(selector));

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children.filter(Boolean));
    return made;
  }
  const styled = (className, ...rest) => Object.assign(element(...rest), { className });
  const linkTo = (place, text) => Object.assign(element("a", text), { href: `#${new URLSearchParams(place)}` });
  // Swedish writes dates and times as ISO 8601 does.
  const local = (options) => {
    const format = new Intl.DateTimeFormat("sv", options);
    return (seconds) => (seconds == null || isNaN(new Date(seconds * 1000)) ? "" : format.format(seconds * 1000));
  };
  const [day, clock] = [local({ dateStyle: "short" }), local({ timeStyle: "medium" })];
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const shorten = (text, most) => (text.length <= most ? text : `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}`);
  const cost = ({ dollars, unpriced }) => (dollars == null ? "" : `$${dollars.toFixed(2)}${unpriced ? "+" : ""}`);
  Object.assign(pua, { element, linkTo, day, clock, zone, counted, shorten, cost });

  // Only `pua report --serve` has the logs' text, and it puts a key in the address.
  const hasText = /^\/key-[0-9a-f]{32}\//.test(location.pathname);
  if (hasText) await pua.load("local/quotes.js");
  await pua.load("timelines/index.js");
  const { layout, partCalls } = puaTimelines;
  const sessions = new Map(
    puaTimelines.sessions
      .map((values) => Object.fromEntries(puaTimelines.facts.map((fact, at) => [fact, values[at]])))
      // As on the other pages, a project is a repository. Without text, a folder is only a number.
      .map(({ project, repository, ...each }) =>
        ({ ...each, project: repository ?? project, folder: project?.startsWith("#") ? null : project }))
      .map((each) => [each.session, each]),
  );
  const showTable = pua.sessionTable(listPage, [...sessions.values()]);
  let shownCalls;
  const go = (place) => (location.hash = new URLSearchParams(place));
  const has = (session, call) => Number.isInteger(call) && call >= 0 && call < session.calls;

  async function partWith(session, call) {
    const [shard, at] = session.parts[Math.floor(call / partCalls)];
    await pua.load(`timelines/${shard}.js`);
    return window[`puaShard${shard}`][at];
  }

  function callRow({ session, started }, call, [time, tool, remark, command, result, error, pressure, child]) {
    return styled(
      result === "ok" && !pressure && !remark.startsWith("escalated") ? "plain" : result.split(",")[0],
      "tr",
      element("td", linkTo({ session, call }, String(call))),
      element("td", day(time) !== day(started) && element("small", day(time)), clock(time)),
      element(
        "td",
        hasText && puaQuotes.textButton(session, call),
        tool,
        remark && element("em", remark),
        sessions.has(child) && element("em", linkTo({ session: child }, "open the sub-agent")),
        command && element("code", command),
      ),
      element("td", result, error && element("code", error)),
      element("td", pressure),
    );
  }

  // The reason for a link, with each other call that it names.
  async function reasonRows(session, call, why) {
    const named = [...new Set([...why.matchAll(/\bcall (\d+)/g)].map((found) => Number(found[1])))];
    const rows = named.filter((each) => each !== call && has(session, each)).sort((a, b) => a - b).map(async (each) =>
      callRow(session, each, (await partWith(session, each)).rows[each % partCalls]));
    const cell = Object.assign(element("td", element("b", `Why call ${call} was linked. `), why), { colSpan: 5 });
    const made = [styled("why", "tr", cell), ...(await Promise.all(rows))];
    for (const row of made) row.classList.add("reason");
    return made;
  }

  function describe(s) {
    const below = [...sessions.values()].filter((each) => each !== s && each.root === s.session && each.dollars != null);
    const theirs = cost({ dollars: below.reduce((sum, each) => sum + each.dollars, 0) });
    summary.replaceChildren(
      element("b", `${s.failures.toLocaleString("en")} of ${counted(s.calls, "call")} failed, peak level L${s.peak_level}`),
      s.dollars != null ? `, ${cost(s)} at list prices` : "",
      below.length ? `, and ${theirs} more for its sub-agents` : "",
    );
    const end = day(s.ended) === day(s.started) ? clock(s.ended) : `${day(s.ended)} ${clock(s.ended)}`;
    const known = Object.entries({
      Session: s.session,
      When: s.started != null && `${day(s.started)} ${clock(s.started)} to ${end} (${zone})`,
      Project: s.project,
      Folder: s.folder,
      Person: s.person,
      Agent: [s.host, s.model].filter(Boolean).join(", "),
      "Started by": sessions.has(s.parent) && linkTo({ session: s.parent }, s.parent),
      Log: s.log,
    }).filter(([, value]) => value);
    facts.replaceChildren(...known.flatMap(([term, value]) => [element("dt", term), element("dd", value)]));
    name.textContent = `${shorten(s.session, 16)} ${day(s.started)}`;
    partPicker.hidden = s.parts.length === 1;
    partPicker.replaceChildren(...s.parts.map(([, , failures], at) => {
      const [first, last] = [at * partCalls, Math.min((at + 1) * partCalls, s.calls) - 1];
      return new Option(`Calls ${first} to ${last}: ${failures} failed`, first);
    }));
    partPicker.onchange = () => go({ session: s.session, start: partPicker.value });
  }

  async function show() {
    const address = location.hash;
    const place = new URLSearchParams(address.slice(1));
    const id = place.get("session");
    // The start of an id means its session, and not the sub-agents whose ids begin alike.
    const begun = [...sessions.values()].filter((s) => id && s.session.startsWith(id) && !s.parent?.startsWith(id));
    const session = sessions.get(id) ?? (begun.length === 1 ? begun[0] : null);
    if (!session && begun.length) return location.replace(`#${new URLSearchParams({ q: id })}`);
    listPage.hidden = !(page.hidden = id === null);
    if (page.hidden) return showTable(place);
    back.href = pua.listAddress ?? "#";
    page.classList.toggle("empty", !session?.calls);
    if (!session?.calls) {
      summary.textContent = `This report has no tool calls of session ${id}. ${(session && place.get("why")) ?? ""}`;
      return;
    }
    const [call, start] = ["call", "start"].map((key) => parseInt(place.get(key)));
    // A last call that got no result has no row, so its reason follows the others.
    const isLast = call === session.calls;
    const within = [call - isLast, start, 0].find((each) => has(session, each));
    const first = within - (within % partCalls);
    const why = has(session, call - isLast) && place.get("why");
    const [{ data, rows }, reasons] = await Promise.all([partWith(session, first), why ? reasonRows(session, call, why) : []]);
    if (address !== location.hash) return;
    describe(session);
    shownCalls = session;
    partPicker.value = first;
    calls.replaceChildren(...rows.map((row, at) => callRow(session, first + at, row)));
    const chosen = calls.rows[call - first];
    chosen?.classList.add("chosen");
    chosen?.before(...reasons);
    if (isLast) calls.append(...reasons);
    if (first + partCalls < session.calls) {
      const next = linkTo({ session: id, start: first + partCalls }, "Next calls →");
      calls.append(element("tr", Object.assign(element("td", next), { colSpan: 5 })));
    }
    const line = { color: "#8a919c", dash: "dot", width: 1.5 };
    const shapes = chosen ? [{ type: "line", x0: call, x1: call, yref: "paper", y0: 0, y1: 1, line }] : [];
    const drawn = pua.draw(plot, { data, layout: { ...layout, shapes } });
    if (reasons[0] ?? chosen) (reasons[0] ?? chosen).scrollIntoView();
    else scrollTo(0, 0);
    (await drawn).on("plotly_click", ({ points }) => go({ session: id, call: points[0].x }));
  }

  partPicker.before(pua.csvButton("calls", async () => {
    const parts = await Promise.all(shownCalls.parts.map((_, at) => partWith(shownCalls, at * partCalls)));
    const rows = parts.flatMap(({ rows }) => rows).map(([time, ...rest], call) => [call, `${day(time)} ${clock(time)}`.trim(), ...rest]);
    return [["call", "time", "tool", "remark", "command", "result", "error", "pressure", "sub_agent"], ...rows];
  }));
  history.scrollRestoration = "manual";
  onlyTrouble.addEventListener("change", () => calls.classList.toggle("trouble", onlyTrouble.checked));
  addEventListener("hashchange", show);
  show();
})();
