// Keeps every cell of a table within reach, and offers results as CSV. site.css has the looks.
(() => {
  const [PROSE, FIRST_ROWS, MOST_ROWS] = [30, 15, 20];
  const MARGIN = 16; // of the page, into which a table may reach

  // A table that is too wide says that it scrolls. If it holds prose, each row becomes a block.
  function fit(table) {
    const room = table.closest(".pua-rows, article").clientWidth;
    // Undoing the blocks shortens the page for a moment, which can move the reader.
    if (table.dataset.fit === "stack" && Number(table.dataset.room) === room) return;
    table.dataset.room = room;
    delete table.dataset.fit;
    if (Math.max(table.offsetWidth, table.scrollWidth) <= room + MARGIN) return;
    table.dataset.fit = table.querySelector(".pua-prose") ? "stack" : "scroll";
  }

  function fold(table) {
    const rest = [...table.tBodies[0].rows].slice(FIRST_ROWS);
    const more = Object.assign(document.createElement("button"), {
      className: "pua-more",
      textContent: `Show ${rest.length} more rows`,
      onclick: () => [more, ...rest].forEach((each) => (each.hidden = !each.hidden)),
    });
    for (const row of rest) row.hidden = true;
    (table.closest(".md-typeset__scrollwrap") ?? table).after(more);
  }

  // A spreadsheet would run a text that begins like a formula, so that gets an apostrophe.
  function field(value) {
    if (value && typeof value === "object") value = JSON.stringify(value);
    if (typeof value !== "string") return value ?? "";
    const isFormula = /^\s*[=+\-@]/.test(value) && isNaN(value);
    return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
  }

  pua.csvButton = (name, rows) => Object.assign(document.createElement("button"), {
    className: "pua-csv",
    textContent: "Download CSV",
    async onclick() {
      const text = (await rows()).map((row) => `${row.map(field).join(",")}\r\n`).join("");
      // Without the byte order mark, Excel does not read UTF-8.
      const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
      Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
    },
  });

  // `charts.table` gives all its rows, unrounded. Any other table gives what it shows.
  document.querySelectorAll(".jp-Cell table").forEach((table, at) => {
    const shown = () => [...table.rows].map((row) => [...row.cells].flatMap((cell) => [cell.textContent.trim(), ...Array(cell.colSpan - 1)]));
    const name = `${location.pathname.match(/([^/]*)\.html$/)?.[1] ?? "index"}-${at + 1}`;
    const button = pua.csvButton(decodeURIComponent(name), () => (table.dataset.rows ? JSON.parse(table.dataset.rows) : shown()));
    // pandas leaves out the middle of a large frame, and the file must not pass for all of it.
    if (!table.dataset.rows && shown().flat().includes("...")) button.textContent = "Download only what is shown";
    (table.closest(".md-typeset__scrollwrap") ?? table).after(button);
    table.removeAttribute("class"); // pandas gives it one, which keeps the theme's looks away
    table.removeAttribute("border");
  });

  const tables = document.querySelectorAll("article table:not([class])");
  for (const table of tables) {
    for (const cell of table.querySelectorAll("td")) {
      const heading = table.rows[0].cells[cell.cellIndex]?.textContent;
      if (heading) cell.dataset.heading = heading;
      // Small print is an interval under a figure.
      if (cell.textContent.length > PROSE && !cell.querySelector("small")) cell.classList.add("pua-prose");
    }
    if (table.closest(".jp-Cell") && table.tBodies[0]?.rows.length > MOST_ROWS) fold(table);
    fit(table);
  }
  // Again on any change of size, since the Tuning page fills a table late.
  const resized = new ResizeObserver(() => requestAnimationFrame(() => tables.forEach(fit)));
  resized.observe(document.querySelector("article"));
})();
