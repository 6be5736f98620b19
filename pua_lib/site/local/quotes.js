// Asks the local server, and draws a log's text. That goes in as text nodes only.
const puaQuotes = (() => {
  const root = `/${location.pathname.split("/")[1]}/`;
  const href = new URL("quotes.css", document.currentScript.src);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children.filter(Boolean));
    return made;
  }

  async function ask(name, fields = {}) {
    const reply = await fetch(root + name, { method: "POST", body: JSON.stringify(fields) }).catch(() => {
      throw new Error("The command has stopped. Run it again, and open the address that it prints.");
    });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(answer);
    return answer;
  }

  function block(className, lines) {
    const row = (line) =>
      typeof line === "number" ? element("i", "", `… ${line.toLocaleString("en")} more lines`) : element("span", line ? "" : "blank", `${line} `);
    return lines.length > 0 && element("div", className, ...lines.map(row));
  }

  // A click shows all of the passage.
  function passage(short, whole) {
    const { kind, title, is_chosen, has_failed, is_shell } = short;
    if (kind === "gap") return element("p", "pua-gap", short.text[0]);
    const toggle = element("button", "", element("b", "", { prompt: "User", reply: "Agent" }[kind] ?? title));
    const made = element("section", `pua-quote ${kind}`);
    made.classList.toggle("failed", has_failed);
    made.classList.toggle("shell", is_shell);
    made.classList.toggle("asked", is_chosen);
    function show(isOpen) {
      const { text, output } = isOpen ? whole : short;
      made.classList.toggle("open", isOpen);
      made.classList.toggle("folded", !isOpen && !is_chosen);
      toggle.setAttribute("aria-expanded", isOpen);
      made.replaceChildren(toggle, ...[block("text", text), block("output", output)].filter(Boolean));
    }
    made.addEventListener("click", ({ target }) => {
      const isOpen = made.classList.contains("open");
      if (toggle.contains(target)) (show(!isOpen), toggle.focus({ preventScroll: true }));
      else if (!isOpen && getSelection().isCollapsed) show(true);
    });
    show(false);
    return made;
  }

  const draw = ({ short, whole }) => element("div", "pua-quotes", ...short.map((each, at) => passage(each, whole[at])));

  // For a table of calls: shows the text around one in a row below it, and takes that away again.
  function textButton(session, call) {
    const button = Object.assign(element("button", "pua-text-button", "Text"), { ariaExpanded: false });
    const cell = Object.assign(element("td", ""), { colSpan: 5 });
    const row = element("tr", "pua-text", cell);
    button.onclick = async () => {
      button.ariaExpanded = !row.isConnected;
      if (row.isConnected) return row.remove();
      cell.textContent = "Reading the log…";
      button.closest("tr").after(row);
      cell.replaceChildren(await ask("text", { session, call }).then(draw, (error) => error.message));
    };
    return button;
  }

  return { element, ask, draw, textButton };
})();
