"use strict";
// Data reaches the page only as text nodes, never as markup.

const PAGE_SIZE = 10;
const TRIALS_SHOWN = 4;
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const aside = (label, text) => text && element("p", { className: "aside" }, element("b", {}, `${label} `), text);
const player = (src) => src && element("audio", { controls: true, preload: "none", src });
const folded = (title, nodes) => nodes.length > 0 && element("details", {}, element("summary", {}, title), nodes);
const searchable = (text) => text.normalize("NFC").toLowerCase();

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const numeric = heading.classList.contains("number");
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const key = (row) => (numeric ? row.cells[column].dataset.value ?? "" : row.cells[column].textContent);
      const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, undefined, { numeric: true }));
      // An empty cell comes last in either direction.
      const rows = [...table.tBodies[0].rows].sort(
        (a, b) => (key(a) === "") - (key(b) === "") || direction * compare(key(a), key(b)),
      );
      table.tBodies[0].append(...rows);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    });
  });
}

function verdict(trial, view) {
  const score = trial.scores?.[view.metric];
  if (trial.error) return element("b", { className: "wrong" }, "! error");
  if (score === undefined) return element("b", {}, "unscored");
  if (trial.unparsed) return element("b", { className: "wrong" }, "✗ unparsed");
  if (!view.binary) return element("b", {}, `${view.metric} ${score}`);
  return element("b", { className: score ? "right" : "wrong" }, score ? "✓ right" : "✗ wrong");
}

function trialNode(trial, view) {
  const others = Object.entries(trial.scores ?? {}).filter(([metric]) => metric !== view.metric);
  return element(
    "div", { className: "trial" },
    element("div", {}, element("span", {}, trial.condition), verdict(trial, view)),
    element("p", { className: "reply" }, trial.error ?? trial.reply ?? element("i", {}, "empty reply")),
    player(trial.audio),
    aside("Heard", trial.heard),
    aside("Also", others.map((pair) => pair.join(" ")).join(", ")),
    aside("Scorer", trial.note),
  );
}

function itemNode(item, trials, view) {
  const turns = (item.turns ?? []).flatMap((turn) => [
    aside("User", turn.question), player(turn.audio), aside("Reply", turn.reply),
  ]);
  const history = [
    aside("Voice", item.voice), aside("Spoken as", item.spoken), aside("Audio check", item.check),
    ...(item.history ?? []).map(([stage, detail]) => aside(stage, detail || " ")),
  ];
  const nodes = trials.map((trial) => trialNode(trial, view));
  return element(
    "div", {},
    folded("Earlier turns", turns.filter(Boolean)),
    [item.question, item.instruction].map((text) => text && element("p", {}, text)),
    item.options && element("p", { className: "aside" }, item.options.join("\n")),
    aside("Answer", item.answers?.join(" / ")),
    aside("Flagged", item.flags?.join("; ")),
    player(item.audio),
    nodes.slice(0, TRIALS_SHOWN),
    folded(`${nodes.length - TRIALS_SHOWN} more`, nodes.slice(TRIALS_SHOWN)),
    folded("History", history.filter(Boolean)),
  );
}

function explore(data) {
  const texts = new Map();
  let view, matches, page;

  function questionNode([id, , , ...sides]) {
    const columns = sides.map((entries, index) => {
      const [lang, name] = view.languages[index];
      const items = entries.map((entry) => {
        const [item, trials] = data.entries[entry];
        return itemNode(JSON.parse(data.items[item]), trials, view);
      });
      const className = `side ${lang === "en" ? "source" : "target"}`;
      return element("div", { className, lang }, element("h4", {}, name), items.length ? items : "Not asked.");
    });
    return element("article", { className: "card" }, element("h3", {}, id), element("div", { className: "sides" }, columns));
  }

  function textOf(entry) {
    if (!texts.has(entry)) {
      const [number, trials] = data.entries[entry];
      const { id, subset, question, instruction, options, answers, voice } = JSON.parse(data.items[number]);
      const words = [id, subset, question, instruction, options, answers, voice, trials.map((trial) => trial.reply)];
      texts.set(entry, searchable(words.flat().join("\n")));
    }
    return texts.get(entry);
  }

  function show(wanted) {
    page = wanted;
    const start = page * PAGE_SIZE;
    const rows = matches.slice(start, start + PAGE_SIZE);
    byId("questions").replaceChildren(...rows.map(questionNode));
    const total = matches.length.toLocaleString("en");
    byId("count").textContent = rows.length ? `${start + 1}–${start + rows.length} of ${total}` : "No item matches.";
    byId("previous").disabled = page === 0;
    byId("next").disabled = start + PAGE_SIZE >= matches.length;
  }

  function filter() {
    const tag = byId("filter").value;
    const words = searchable(byId("search").value.trim());
    const mentions = (row) => searchable(row[0]).includes(words) || row.slice(3).flat().some((entry) => textOf(entry).includes(words));
    matches = view.rows.filter((row) => (!tag || row[1].includes(tag)) && (!words || mentions(row)));
    // The largest losses first.
    if (tag === "lost") matches.sort((a, b) => b[2] - a[2]);
    show(0);
  }

  function choose() {
    view = data.views[byId("view").value];
    const options = Object.entries(view.filters)
      .map(([tag, label]) => [tag, label, view.rows.filter((row) => row[1].includes(tag)).length])
      .filter(([, , count]) => count);
    options.splice(options[0]?.[0] === "lost" ? 1 : 0, 0, ["", "All", view.rows.length]);
    byId("filter").replaceChildren(
      ...options.map(([value, label, count]) => element("option", { value }, `${label} (${count.toLocaleString("en")})`)),
    );
    filter();
  }

  byId("view").append(...data.views.map(({ label }, value) => element("option", { value }, label)));
  byId("view").addEventListener("change", choose);
  byId("filter").addEventListener("change", filter);
  byId("search").addEventListener("input", filter);
  byId("previous").addEventListener("click", () => show(page - 1));
  byId("next").addEventListener("click", () => show(page + 1));
  choose();
}

// One clip plays at a time.
document.addEventListener("play", (event) => {
  document.querySelectorAll("audio").forEach((audio) => audio !== event.target && audio.pause());
}, true);
document.querySelectorAll("table.sortable").forEach(makeSortable);
if (byId("items")) explore(JSON.parse(byId("data").textContent));
