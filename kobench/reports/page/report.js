"use strict";
// Data reaches the page only as text nodes, never as markup.
// What the explorer shows follows from the address alone, so Back, reloading and links all agree.

const PAGE_SIZE = 5;
const TRIALS_SHOWN = 3;
const LONGEST_SHARED_START = 16;
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const byName = new Intl.Collator("en", { numeric: true }).compare;
// Search ignores case, the style of quotation marks, spaces and line breaks.
const QUOTES = "['\"`´‘’‚‛“”„‟«»‹›「」『』＂＇′″]";
const searchable = (text) => text.normalize("NFC").toLowerCase().replace(new RegExp(QUOTES, "g"), "'").replace(/\s+/g, "");
const addressOf = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const labelled = (label, text) => text && element("p", { className: "detail" }, element("b", {}, `${label} `), text);
const player = (src) => src && element("audio", { controls: true, preload: "none", src });
const option = (value, label) => element("option", { value }, label);

function folded(title, nodes) {
  const shown = nodes.filter(Boolean);
  return shown.length > 0 && element("details", {}, element("summary", {}, title), shown);
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const numeric = heading.classList.contains("number");
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const key = (row) => (numeric ? row.cells[column].dataset.value ?? "" : row.cells[column].textContent);
      const compare = numeric ? (a, b) => a - b : byName;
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

// The data: views, which list questions, and for each model and question its items with their trials.

const views = [];
const answered = new Map();
const examples = new Map();
// Where the runs are checkpoints: the questions that changed from the first to the last.
let changes;
const keyOf = ({ model, benchmark, language }, question) => JSON.stringify([model, benchmark, language, question]);
const entriesOf = (side, question) => answered.get(keyOf(side, question)) ?? [];

function addView(view) {
  view.rows = view.rows.map(([question, tags, loss, subset]) => ({ question, tags, loss, subset, view }));
  view.rows.sort((a, b) => byName(a.question, b.question));
  const { model, benchmark, language } = view.sides.at(-1);
  view.state = { model, benchmark, language, metric: view.metric };
  // One table of scores is in several views where it has several English sides or degradations.
  if (views.some((other) => addressOf(other.state) === addressOf(view.state))) view.state.view = view.label;
  views.push(view);
}

function load(text) {
  let item;
  for (const record of text.split("\n").filter(Boolean).map((line) => JSON.parse(line))) {
    if (record.example) examples.set(record.example, record);
    else if (record.flips) changes = record;
    else if (record.rows) addView(record);
    else {
      const [benchmark, language, question, model, trials, newItem] = record;
      const key = keyOf({ model, benchmark, language }, question);
      item = newItem ?? item;
      answered.set(key, [...(answered.get(key) ?? []), { item, trials }]);
    }
  }
}

// The texts are joined by a character that nobody types, so that no match runs from one into the next.
const joined = (texts) => searchable(texts.flat(4).filter(Boolean).join("\0"));
const textOfTrial = ({ reply, error, heard, note, sent }) => joined([reply, error, heard, note, sent]);

function textOf(entry) {
  const { item, trials } = entry;
  const texts = () => [
    Object.values({ ...item, audio: "", check: item.check?.transcript, turns: item.turns?.map((turn) => [turn.question, turn.reply]) }),
    trials.map(textOfTrial),
  ];
  return (entry.text ??= joined(texts()));
}

// The questions that two models scored differently under one condition.
function flips(base, side, against, condition) {
  const sides = [against, side.model].map((model) => ({ ...side, model, name: model }));
  const state = { ...base.state, benchmark: side.benchmark, language: side.language, against, condition };
  const label = [side.benchmark, side.name, condition !== "speech" && side.conditions[condition], base.metric].filter(Boolean).join(" · ");
  const filters = [
    ["lost", base.binary ? "Turned wrong" : "Got worse"], ["gained", base.binary ? "Turned right" : "Got better"],
    ["same", "Unchanged"], ["out", "Not scored in both"],
  ];
  const view = { ...base, label, sides, filters, state, main: condition, isFlips: true };
  const score = (ofModel, question) => {
    const trials = entriesOf(ofModel, question).flatMap((entry) => entry.trials).filter((trial) => trial.condition === condition);
    // A question with a missing score is NaN, and so neither worse nor better.
    return (base.direction * trials.reduce((sum, trial) => sum + trial.scores?.[base.metric], 0)) / trials.length;
  };
  // Where the page states a count of flips, the list is made of the very questions that were counted.
  const counted = changes?.flips.find((flip) => Object.entries(flip.state).every(([name, value]) => state[name] === value));
  const [worse, better] = [new Set(counted?.worse), new Set(counted?.better)];
  view.rows = base.rows.map((row) => {
    const loss = score(sides[0], row.question) - score(sides[1], row.question);
    let tag = Number.isNaN(loss) ? "out" : "same";
    if (counted ? worse.has(row.question) : loss > 1e-5) tag = "lost";
    if (counted ? better.has(row.question) : loss < -1e-5) tag = "gained";
    return { ...row, tags: [tag], loss: loss || 0, view };
  });
  return view;
}

// One list of the flips from the first checkpoint to the last, in every language.
function allFlips() {
  const parts = changes.flips.map((flip) => find(flip.state)?.view).filter(Boolean);
  const rows = parts.flatMap((part) => part.rows).filter((row) => ["lost", "gained"].includes(row.tags[0]));
  rows.sort((a, b) => byName(a.question, b.question));
  const filters = [["flipped", "Flipped either way"], ["lost", "Got worse"], ["gained", "Got better"]];
  return {
    label: changes.label, state: { view: "flips" }, sides: [], filters, isFlips: true,
    rows: rows.map((row) => ({ ...row, tags: [...row.tags, "flipped"] })),
  };
}

// What a view's model can be compared with: for each other model, the languages and conditions that both have.
function rivalsOf(view) {
  const rivals = new Map();
  for (const theirs of views.filter((other) => other.metric === view.metric).flatMap((other) => other.sides)) {
    const side = view.sides.find((ours) => ours.benchmark === theirs.benchmark && ours.language === theirs.language);
    if (!side || side.model === theirs.model) continue;
    for (const condition of Object.keys(side.conditions).filter((name) => name in theirs.conditions)) {
      rivals.set(JSON.stringify([theirs.model, side.language, condition]), { side, against: theirs.model, condition });
    }
  }
  return [...rivals.values()].sort((a, b) => byName(a.against, b.against) || (a.side.language === "en") - (b.side.language === "en"));
}

const isItem = ({ view, question }, id) =>
  question === id || view.sides.some((side) => entriesOf(side, question).some(({ item }) => item.id === id));

// The page shortens a path in a name to "…/model.py", but a link from `kobench compare` holds all of it.
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const isName = (given, name) => given === name || (name.includes("…") && new RegExp(`^${escaped(name).replaceAll("…", ".*")}$`).test(given));

// Undefined where the address names what this report does not hold.
function find(state) {
  const namesNoList = !["model", "benchmark", "language", "metric", "view", "item"].some((name) => state[name]);
  if (changes?.view && (state.view === "flips" || (changes.first && namesNoList))) return { base: changes.view, view: changes.view };
  const fits = (name, value) => !state[name] || isName(state[name], value);
  const fitting = (side) => ["model", "benchmark", "language"].every((name) => fits(name, side[name]));
  const base = views.find((view) =>
    fits("metric", view.metric) && fits("view", view.label) && view.sides.some(fitting)
    && (!state.item || view.rows.some((row) => isItem(row, state.item))));
  if (!base || !state.against) return base && { base, view: base };
  const rival = rivalsOf(base).find((other) => fits("against", other.against) && fitting(other.side) && fits("condition", other.condition));
  return rival && { base, view: flips(base, rival.side, rival.against, rival.condition) };
}

function search(words) {
  const seen = new Set();
  const [exact, others] = [[], []];
  for (const row of views.flatMap((view) => view.rows)) {
    const entries = row.view.sides.flatMap((side) => entriesOf(side, row.question));
    // Several metrics list the same replies.
    if (entries.every((entry) => seen.has(entry))) continue;
    entries.forEach((entry) => seen.add(entry));
    const ids = [row.question, ...entries.map((entry) => entry.item.id)].map(searchable);
    if (ids.includes(words)) exact.push(row);
    else if (ids[0].includes(words) || entries.some((entry) => textOf(entry).includes(words))) others.push(row);
  }
  return [...exact, ...others];
}

// Marks each match in a card, and opens whatever folds the first one away.
function highlight(card, words) {
  const letters = [...words].map((letter) => (letter === "'" ? QUOTES : escaped(letter)));
  const pattern = new RegExp(`(${letters.join("\\s*")})`, "iu");
  const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((text) => !text.parentElement.closest("summary, small, h4, b, .trial > div"))) {
    const parts = node.data.normalize("NFC").split(pattern);
    if (parts.length > 1) node.replaceWith(...parts.map((part, index) => (index % 2 ? element("mark", {}, part) : part)));
  }
  const marks = [...card.querySelectorAll("mark")];
  if (marks.some((mark) => !mark.closest("details"))) return;
  for (let fold = marks[0]?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// One question's card.

function verdict(trial, view) {
  const score = trial.scores?.[view.metric];
  const said = (className, text) => element("b", { className }, text, trial.cut && ", cut off");
  if (trial.error) return said("wrong", "! error");
  if (score === undefined) return said("", "unscored");
  if (trial.blank && view.binary && !score) return said("wrong", "✗ blank");
  if (trial.unparsed?.[view.metric]) return said("wrong", "✗ unparsed");
  if (!view.binary) return said("", `${view.metric} ${+score.toFixed(1)}`);
  return score ? said("right", "✓ right") : said("wrong", "✗ wrong");
}

const EDITS = { substitute: "substituted", delete: "deleted", insert: "inserted" };

// What was said is struck out where it differs, and what was written in its place is underlined.
function alignmentNode(label, alignment) {
  if (!alignment?.spans.length) return null;
  const { spans, between } = alignment;
  const size = (text) => (between ? text.split(between).filter(Boolean) : [...text]).length;
  const totals = Object.entries(EDITS).map(([kind, word]) => {
    const ofKind = spans.filter((span) => span[0] === kind);
    return `${ofKind.reduce((sum, [, said, written]) => sum + size(said || written), 0)} ${word}`;
  });
  const nodes = spans.flatMap(([kind, said, written]) => [
    kind === "equal" ? said : element("span", { className: kind, title: EDITS[kind] }, said && element("del", {}, said), written && element("ins", {}, written)),
    between,
  ]);
  return element("p", { className: "alignment" }, element("small", {}, `${label}: ${totals.join(", ")}`), nodes);
}

function exampleNodes(trial) {
  const roles = { system: "System prompt", user: "Example", assistant: "Its answer" };
  const messages = (trial.examples ?? []).map((key) => examples.get(key));
  return messages.flatMap(({ role, text, audio }) => [labelled(roles[role], text ?? " "), player(audio)]);
}

function trialNode(trial, view) {
  const others = Object.entries(trial.scores ?? {}).filter(([metric]) => metric !== view.metric);
  return element(
    "div", { className: "trial" },
    element("div", {}, element("span", {}, trial.label ?? trial.condition), verdict(trial, view)),
    labelled("Options as shown", trial.options && `\n${trial.options}`),
    labelled("Answer here", trial.answers?.join(" / ")),
    trial.played === "" ? labelled("Played", "a clip that is not in this report") : labelled("Played", player(trial.played)),
    labelled("Heard", trial.heard),
    element("p", { className: "reply" }, trial.error ?? trial.reply ?? element("i", {}, "empty reply")),
    alignmentNode("Edits", trial.aligned?.[view.metric]),
    player(trial.audio),
    folded("Prompt and scoring", [
      ...exampleNodes(trial),
      ...(trial.earlier ?? []).map((text) => labelled("Earlier", text)),
      labelled("Sent as text", trial.sent),
      labelled("Also", others.map(([metric, score]) => `${metric} ${+score.toFixed(1)}`).join(", ")),
      labelled("Scorer", trial.note),
    ]),
  );
}

// Whether this reply is one that put its question in the list, and so must not be folded away.
function isReason(trial, view, { tag, words }) {
  if (words) return textOfTrial(trial).includes(words);
  if (tag?.startsWith("blind")) return /^(silence|mismatched)/.test(trial.condition);
  const reasons = {
    error: trial.scores?.[view.metric] === undefined,
    unparsed: trial.unparsed?.[view.metric],
    blank: trial.blank,
    cut: trial.cut,
    language: trial.foreign,
    heard: [view.main, "text"].includes(trial.condition),
    out: trial.condition === view.main || trial.scores?.[view.metric] === undefined,
  };
  return Boolean(tag in reasons ? reasons[tag] : trial.condition === view.main);
}

function entryNode({ item, trials }, view, listed) {
  const reasons = trials.filter((trial) => isReason(trial, view, listed));
  const nodes = [...reasons, ...trials.filter((trial) => !reasons.includes(trial))].map((trial) => trialNode(trial, view));
  const shown = Math.max(reasons.length, view.isFlips ? 1 : TRIALS_SHOWN);
  const check = item.check && [
    labelled("Audio check", `${item.check.transcript} (${item.check.asr}, error rate ${item.check.rate}%)`),
    alignmentNode("What the audio check heard", item.check),
  ];
  return element(
    "div", {},
    folded("Earlier turns", (item.turns ?? []).flatMap((turn) => [labelled("User", turn.question), player(turn.audio), labelled("Reply", turn.reply)])),
    [item.question, item.instruction].map((text) => text && element("p", {}, text)),
    item.options && element("p", { className: "detail" }, item.options),
    labelled("Answer", item.answers?.join(" / ")),
    labelled("Flagged", item.flags?.join("; ")),
    player(item.audio),
    check?.[1],
    nodes.slice(0, shown),
    folded(`${nodes.length - shown} more`, nodes.slice(shown)),
    folded("History", [
      labelled("Id", item.id), labelled("Voice", item.voice), labelled("Noise in the clip", item.noise),
      labelled("Spoken as", item.spoken), check?.[0],
      ...(item.history ?? []).map(([stage, detail]) => labelled(stage, detail || " ")),
    ]),
  );
}

// `back` is the address that leads from the one item to this card again.
function questionNode({ view, question, subset }, listed, back) {
  const columns = view.sides.map((side) => {
    const nodes = entriesOf(side, question).map((entry) => entryNode(entry, view, listed));
    const className = `side ${side.language === "en" ? "source" : "target"}`;
    return element("div", { className, lang: side.language }, element("h4", {}, side.name), nodes.length ? nodes : "Not asked.");
  });
  const href = addressOf({ ...view.state, show: listed.tag, item: question, back });
  const heading = element(
    "header", {},
    element("h3", {}, element("a", { href, title: "Link to this item" }, question)),
    subset && element("span", { className: "subset", title: "Subset" }, subset),
    element("small", {}, view.label),
  );
  const card = element("article", { className: "card" }, heading, element("div", { className: "sides" }, columns));
  if (listed.words) highlight(card, listed.words);
  return card;
}

// The explorer.

// A section's plain anchor, such as #gap, holds no state.
const stateIn = (query) => Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
const stateNow = () => stateIn(location.hash.slice(1));
const passes = (row, tag, subset) => (tag === "all" || row.tags.includes(tag)) && (!subset || row.subset === subset);

function go(state, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(state));
  render();
}

// A menu cuts off a long label's end, which is where checkpoints differ. So a long start that names share is left out.
function shortNames() {
  const models = [...new Set(views.map((view) => view.state.model))].sort((a, b) => b.length - a.length);
  return models.flatMap((model) => {
    const others = models.filter((other) => other !== model);
    const starts = [...model.matchAll(/[-_/:+]/g)].map((cut) => model.slice(0, cut.index + 1));
    // The last shared word stays, as in "…step-500".
    const start = starts.filter((text) => others.some((other) => other.startsWith(text))).at(-2) ?? "";
    const rest = model.slice(start.length);
    return start.length > LONGEST_SHARED_START && !others.some((other) => other.endsWith(rest)) ? [[model, `…${rest}`]] : [];
  });
}

function choices(id, options, chosen) {
  const names = shortNames();
  const brief = (label) => names.reduce((text, [name, short]) => text.split(name).join(short), label);
  byId(id).replaceChildren(...options.map(([label], index) => option(index, brief(label))));
  byId(id).selectedIndex = chosen;
  byId(id).onchange = () => go(options[byId(id).value][1]);
}

// Fills the menus, in which each count is the length of the list that it opens. Returns the filter in force.
function renderControls(state, base, view, words) {
  const { subset } = state;
  const tally = (tag, within) => view.rows.filter((row) => passes(row, tag, within)).length;
  const wanted = state.show === "blind" ? `blind-${state.language ?? view.sides.at(-1)?.language}` : state.show;
  const filters = [view.filters[0], ["all", "All"], ...view.filters.slice(1)].filter(([tag]) => tally(tag) || tag === wanted);
  const tag = filters.some(([offered]) => offered === wanted) ? wanted : filters[0]?.[0] ?? "all";
  const subsets = [...new Set(view.rows.map((row) => row.subset).filter(Boolean))].sort(byName);
  const rivals = rivalsOf(base).map(({ side, against, condition }) => [
    `${against} · ${side.name} · ${side.conditions[condition]}`,
    { ...base.state, benchmark: side.benchmark, language: side.language, against, condition },
  ]);
  const lists = changes?.view ? [changes.view, ...views] : views;
  // While a search or one item is shown, no list is chosen, so choosing any of them leaves it.
  const chosen = (index) => (words || state.item ? -1 : index);
  choices("view", lists.map((list) => [list.label, list.state]), words ? -1 : lists.indexOf(base));
  choices("against", [["No other model", base.state], ...rivals], words ? -1 : 1 + rivals.findIndex(([, rival]) => addressOf(rival) === addressOf(view.state)));
  choices("filter", filters.map(([show, label]) => [`${label} (${count(tally(show, subset))})`, { ...view.state, show, subset }]),
    chosen(filters.findIndex(([offered]) => offered === tag)));
  choices("subset", ["", ...subsets].map((name) => [`${name || "Every subset"} (${count(tally(tag, name))})`, { ...view.state, show: tag, subset: name }]),
    chosen(1 + subsets.indexOf(subset)));
  byId("against").parentElement.hidden = rivals.length === 0;
  byId("subset").parentElement.hidden = subsets.length < 2 && !subset;
  if (byId("search").value !== (state.search ?? "")) byId("search").value = state.search ?? "";
  byId("search").oninput = () => go({ ...view.state, show: state.show, subset, search: byId("search").value }, "search" in stateNow());
  return tag;
}

function render() {
  const state = stateNow();
  const named = find(state);
  const { base, view } = named ?? find({});
  const words = searchable(state.search ?? "");
  const tag = renderControls(state, base, view, words);

  let rows = view.rows.filter((row) => (state.item ? isItem(row, state.item) : passes(row, tag, state.subset)));
  // The largest changes first.
  if (["lost", "flipped"].includes(tag)) rows.sort((a, b) => b.loss - a.loss);
  if (tag === "gained") rows.sort((a, b) => a.loss - b.loss);
  if (words) rows = search(words);
  if (!named) rows = [];
  const pages = Math.ceil(rows.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(parseInt(state.page) || 1, pages));
  const start = (page - 1) * PAGE_SIZE;
  const shown = rows.slice(start, start + PAGE_SIZE);
  const here = { ...state, at: "", card: "" };
  const backTo = (index) => (state.item ? state.back : addressOf({ ...here, card: index + 1 }).slice(1));
  byId("questions").replaceChildren(...shown.map((row, index) => questionNode(row, { tag, words }, backTo(index))));

  const list = element("a", { href: addressOf(named && state.back ? stateIn(state.back) : view.state) }, "Show the list");
  let status = [`${start + 1}–${start + shown.length} of ${count(rows.length)}${words ? ", in all results" : ""}`];
  if (!shown.length) status = ["No item matches."];
  if (state.item) status = ["One item. ", list];
  if (!named) status = ["This report does not hold what the link names. ", list];
  byId("count").replaceChildren(...status);
  for (const [id, next] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).disabled = next < 1 || next > pages;
    byId(id).onclick = () => go({ ...here, page: next });
  }
  byId("more").hidden = page >= pages;
  byId("more").href = addressOf({ ...view.state, ...here, page: page + 1, card: 1 });
  // Moving to a section keeps the explorer where it is.
  for (const link of document.querySelectorAll("a[data-section]")) {
    link.href = addressOf(here) === "#" ? `#${link.dataset.section}` : addressOf({ ...here, at: link.dataset.section });
  }
}

// An address that holds a state is no element's id, so the browser neither scrolls nor moves the focus by itself.
function arrive() {
  render();
  if (!location.hash.includes("=")) return;
  const { at, card } = stateNow();
  const target = byId("questions").children[card - 1] ?? byId(at ?? "items");
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

// One clip plays at a time.
document.addEventListener("play", (event) => {
  document.querySelectorAll("audio").forEach((audio) => audio !== event.target && audio.pause());
}, true);
document.querySelectorAll("table.sortable").forEach(makeSortable);
if (byId("items")) {
  load(byId("data").textContent);
  if (changes) changes.view = allFlips();
  addEventListener("hashchange", arrive);
  // A link to the address that is already open fires no event of its own.
  document.addEventListener("click", (event) => event.target.closest("a")?.href === location.href && arrive());
  arrive();
}
