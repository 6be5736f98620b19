// One moment at a time. The page moves on only when the server has saved the answer.
(async () => {
  const { element, ask, draw } = puaQuotes;
  const $ = (id) => document.getElementById(id);
  const CHOICES = new Map([[true, "stuck"], [false, "fine"], [null, "skip"]]);
  const KEYS = { y: "stuck", n: "fine", s: "skip", arrowleft: "back", backspace: "back" };
  const tell = (error) => Object.assign($("problem"), { hidden: !error, textContent: error?.message ?? "" });

  const rubric = await (await fetch("rubric.txt")).text();
  for (const paragraph of rubric.trim().split(/\r?\n\r?\n/)) {
    const [, name, rest] = paragraph.match(/^(.*?:)(.*)$/s);
    $("rubric").append(element("p", "", element("b", "", name), rest));
  }
  $("rubric").open = innerWidth > 900;

  let state;
  try {
    state = await ask("state");
  } catch {
    return tell(new Error("Open the address that `pua review` printed."));
  }
  const { count, given, then } = state;
  const places = [...Array(count).keys()];
  const firstOpen = () => places.find((each) => !(each in given)) ?? count;
  const texts = new Map();
  let at;

  function textOf(place) {
    if (!texts.has(place)) texts.set(place, ask("text", { at: place }).catch((error) => (texts.delete(place), error)));
    return texts.get(place);
  }

  // On one row, the project's folder would crowd out the file's name.
  function relative(quote, folder) {
    const cut = (line) => (folder && line.replaceAll ? line.replaceAll(`${folder}/`, "").replaceAll(`${folder}\\`, "") : line);
    return { ...quote, text: quote.text.map(cut) };
  }

  function allow(...names) {
    for (const [answer, name] of CHOICES) {
      $(name).disabled = !names.includes(name);
      $(name).setAttribute("aria-pressed", given[at] === answer);
    }
  }

  async function show(place) {
    at = place;
    const isDone = at === count;
    allow();
    tell();
    $("back").disabled = at === 0;
    $("done").hidden = !isDone;
    $("choices").hidden = $("question").hidden = isDone;
    $("count").textContent = isDone ? "Done" : `${at + 1} of ${count}`;
    $("place").textContent = "";
    $("moment").replaceChildren(isDone ? "" : "Reading the log…");
    $("steps").replaceChildren(...places.map((each) => Object.assign(element("button", CHOICES.get(given[each]) ?? ""), {
      title: `Moment ${each + 1}`, tabIndex: -1, ariaCurrent: each === at, onclick: () => show(each),
    })));
    if (isDone) {
      const [stuck, fine, skipped] = [...CHOICES.keys()].map((answer) => Object.values(given).filter((each) => each === answer).length);
      $("tally").textContent = `${stuck} stuck, ${fine} not stuck and ${skipped} skipped. All are saved.`;
      $("then").textContent = then;
      return;
    }
    const text = await textOf(place);
    if (at !== place) return;
    if (place + 1 < count) textOf(place + 1);
    if (text instanceof Error) {
      $("moment").replaceChildren();
      tell(text);
      return allow("skip");
    }
    $("place").textContent = [text.project, `session ${text.session}`].filter(Boolean).join(" · ");
    $("moment").replaceChildren(draw({ ...text, short: text.short.map((each) => relative(each, text.folder)) }));
    const main = document.querySelector("main");
    main.focus();
    // The end is shown, unless that would push the marked call's title out of sight.
    main.scrollTop = main.scrollHeight;
    main.scrollTop += Math.min(0, main.querySelector(".asked").getBoundingClientRect().top - main.getBoundingClientRect().top - 60);
    allow(...CHOICES.values());
  }

  async function answer(stuck) {
    const place = at;
    const allowed = [...CHOICES.values()].filter((name) => !$(name).disabled);
    allow();
    try {
      await ask("answer", { at: place, stuck });
    } catch (error) {
      allow(...allowed);
      return tell(new Error(`Not saved. ${error.message}`));
    }
    given[place] = stuck;
    if (at === place) forward();
  }

  const forward = () => show(at + 1 < count ? at + 1 : firstOpen());
  for (const [stuck, name] of CHOICES) $(name).onclick = () => answer(stuck);
  $("back").onclick = () => show(at - 1);
  addEventListener("keydown", (event) => {
    // A key that is held down would answer moments that nobody saw.
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "ArrowRight" && at in given) forward();
    $(KEYS[event.key.toLowerCase()])?.click();
  });
  show(firstOpen());
})();
