// The Sessions page's table. Its filters live in the address, so Back and bookmarks keep them.
pua.sessionTable = (page, sessions) => {
  const { element, linkTo, day, clock, cost, shorten, counted } = pua;
  const [form, count, head, body, more] = ["form", ".pua-note", "thead tr", "tbody", ".md-button"]
    .map((selector) => page.querySelector(selector));
  const PAGE = 100;
  // Fact, heading, cell.
  const COLUMNS = [
    ["started", "Started", (s) => (s.started == null ? "" : `${day(s.started)} ${clock(s.started).slice(0, 5)}`)],
    ["session", "Session", (s) => linkTo({ session: s.session }, shorten(s.session, 16))],
    ["project", "Project", (s) => shorten(s.project?.split(/[\\/]/).findLast(Boolean) ?? "", 28)],
    ["person", "Person", (s) => s.person],
    ["host", "Host", (s) => s.host],
    ["model", "Model", (s) => shorten(s.model?.split("/").pop() ?? "", 28)],
    ["calls", "Calls", (s) => s.calls.toLocaleString("en")],
    ["failures", "Failures", (s) => s.failures.toLocaleString("en")],
    ["peak_level", "Peak level", (s) => `L${s.peak_level}`],
    ["dollars", "Cost", cost],
  ].filter(([fact]) => sessions.some((s) => s[fact] != null));
  const CHOICES = ["project", "person", "host", "model"];
  const AMOUNTS = ["calls", "failures", "peak_level", "dollars"];
  const NEWEST = "-started";
  let sort, found, shown;
  // Where the reader left each list.
  const places = new Map();

  // The site writes each home folder as ~, so a path is matched by what follows it.
  const plain = (text) => text.toLowerCase().replaceAll("\\", "/");
  const HOME = /^(?:(?:[a-z]:|\/mnt\/[a-z])?(?:\/var)?\/(?:home|users)\/[^/]+|\/root\b|\.(?=\/))/;
  const typed = (query) =>
    plain(query).split(/["'\s…]+|\.{3}/).map((word) => word.replace(HOME, "").replace(/\/+$/, "")).filter(Boolean);
  for (const s of sessions) {
    s.days = s.started == null ? [] : [day(s.started), day(s.ended ?? s.started)];
    s.text = plain([s.session, s.project, s.folder, s.person, s.host, s.model, s.log, ...s.days].join(" "));
  }

  function matching({ q, from, to, ...wanted }) {
    const words = typed(q);
    // A home folder can lie anywhere: /u/ann/shop is ~/shop.
    const has = (s, word) => s.text.includes(word) ||
      (word[0] === "/" && [s.folder, s.log].some((path) => path?.startsWith("~/") && word.endsWith(plain(path.slice(1)))));
    return sessions.filter((s) =>
      words.every((word) => has(s, word)) &&
      (!from || s.days[1] >= from) && (!to || s.days[0] <= to) &&
      CHOICES.every((fact) => !wanted[fact] || s[fact] === wanted[fact]) &&
      AMOUNTS.every((fact) => !Number(wanted[fact]) || s[fact] >= wanted[fact]));
  }

  function row(s) {
    return element("tr", ...COLUMNS.map(([fact, heading, cell]) => {
      const made = element("td", cell(s));
      made.className = AMOUNTS.includes(fact) ? "number" : fact;
      made.dataset.heading = heading;
      if (typeof s[fact] === "string") made.title = s[fact];
      return made;
    }));
  }

  function showMore() {
    body.append(...found.slice(body.rows.length, (shown += PAGE)).map(row));
    more.hidden = shown >= found.length;
  }

  function list() {
    const wanted = Object.fromEntries(new FormData(form));
    const [fact, sign] = sort[0] === "-" ? [sort.slice(1), -1] : [sort, 1];
    found = matching(wanted).sort(({ [fact]: a }, { [fact]: b }) =>
      (a == null) - (b == null) || sign * (typeof a === "string" ? a.localeCompare(b) : a - b));
    COLUMNS.forEach(([name], at) => {
      head.cells[at].ariaSort = name !== fact ? null : sign < 0 ? "descending" : "ascending";
    });
    const undated = wanted.from || wanted.to ? sessions.filter((s) => !s.days.length).length : 0;
    count.textContent = [
      `${found.length.toLocaleString("en")} of ${counted(sessions.length, "session")}, sub-agents included.`,
      undated ? `Left out for having no date: ${undated}.` : "",
      pua.zone === "UTC" ? "Times are in UTC." : `Times are in your time zone (${pua.zone}); other pages use UTC.`,
      "Each cost is the session's own, at list prices; + means that some replies have no price.",
    ].join(" ");
    body.replaceChildren();
    shown = 0;
    showMore();
    const kept = Object.entries({ ...wanted, sort: sort === NEWEST ? "" : sort }).filter(([, value]) => value);
    pua.listAddress = `#${new URLSearchParams(kept)}`;
  }

  function change() {
    list();
    history.replaceState(null, "", pua.listAddress);
  }

  for (const fact of CHOICES) {
    const values = [...new Set(sessions.map((s) => s[fact]).filter(Boolean))].sort();
    form[fact].append(new Option("any", ""), ...values.map((value) => new Option(value, value)));
    if (!values.length) form[fact].closest("label").style.display = "none";
  }
  for (const [fact, heading] of COLUMNS) {
    const isAmount = AMOUNTS.includes(fact);
    const [first, second] = isAmount || fact === "started" ? [`-${fact}`, fact] : [fact, `-${fact}`];
    const button = element("button", heading);
    button.onclick = () => change((sort = sort === first ? second : first));
    head.append(Object.assign(element("th", button), { className: isAmount ? "number" : "" }));
  }
  more.onclick = showMore;
  const facts = [...COLUMNS.map(([fact]) => fact), "parent"];
  const value = (s, fact) => (fact === "started" && s.days.length ? `${s.days[0]} ${clock(s.started)}` : s[fact]);
  count.after(pua.csvButton("sessions", () => [facts, ...found.map((s) => facts.map((fact) => value(s, fact)))]));
  // This runs before the list is hidden, since timeline.js begins to listen later.
  addEventListener("hashchange", () => page.hidden || places.set(pua.listAddress, { shown, top: scrollY }));
  form.oninput = change;
  form.onkeydown = ({ key, target, isComposing }) => {
    if (key !== "Enter" || isComposing || !target.matches("input") || !found.length) return;
    // A sub-agent's id and log hold those of its parent, which is then the one that was meant.
    const { session } = found.find((s) => s.session === found[0].parent) ?? found[0];
    location.hash = new URLSearchParams({ session });
  };

  return (place) => {
    for (const field of form.elements) field.value = place.get(field.name) ?? "";
    form.querySelector("details").open = innerWidth > 700 || [...CHOICES, ...AMOUNTS].some((fact) => place.has(fact));
    sort = place.get("sort") || NEWEST;
    list();
    const left = places.get(pua.listAddress) ?? { shown, top: 0 };
    while (shown < left.shown) showMore();
    scrollTo(0, left.top);
  };
};
