// The page's state is its URL fragment: #view=diseases&q=cough&disease=ID.

const { diseases, names, abbreviations } = JSON.parse(byId("content").textContent);
const lowerNames = names.map((name) => name.toLowerCase());
const diseaseSearch = byId("disease-search");
const diseaseList = byId("disease-list");
const abbreviationSearch = byId("abbreviation-search");
let chosen;
let listedQuery;

const fragment = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const folded = (query) => query.trim().toLowerCase();

// The items that match, closest first. `tests` go from the closest kind of match to the loosest.
function matching(items, tests) {
  const groups = tests.map(() => []);
  for (const item of items) groups[tests.findIndex((test) => test(item))]?.push(item);
  return groups.flat();
}

function findDiseases(query) {
  if (!query) return diseases;
  const wordings = (disease) => [disease.name.toLowerCase(), ...disease.synonyms];
  const senses = abbreviations.find(([form]) => form.toLowerCase() === query)?.[3] ?? [];
  const meanings = [query, ...senses.filter(([, uses]) => uses).map(([sense]) => sense.toLowerCase())];
  return matching(diseases, [
    (disease) => wordings(disease).some((wording) => meanings.includes(wording)),
    (disease) => disease.name.toLowerCase().includes(query),
    (disease) => [...disease.symptoms, ...disease.drugs].some(([name]) => lowerNames[name].includes(query)),
    (disease) => disease.synonyms.some((synonym) => synonym.includes(query)),
  ]);
}

function findAbbreviations(query) {
  if (!query) return abbreviations;
  return matching(abbreviations, [
    ([form]) => form.toLowerCase() === query,
    ([form]) => form.toLowerCase().includes(query),
    ([, , , senses]) => senses.some(([sense]) => sense.toLowerCase().includes(query)),
  ]);
}

function diseaseItem(disease) {
  const href = fragment({ q: diseaseSearch.value, disease: disease.id });
  const cases = html("span", { class: "aside" }, counted(disease.cases, "case"));
  const attributes = { href, "data-id": disease.id, "aria-current": disease === chosen, tabindex: -1 };
  return html("li", {}, html("a", attributes, html("span", {}, disease.name), " ", cases));
}

function abbreviationRow([form, uses, notes, senses]) {
  const used = senses.filter(([, count]) => count);
  const unused = senses.filter(([, count]) => !count);
  const line = ([sense, count, sources]) =>
    html("div", {}, sense, " ", html("span", { class: "aside" }, count ? `${thousands(count)} · ${sources}` : sources));
  const others = html("summary", {}, `${counted(unused.length, "sense")} not seen in the notes`);
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, form),
    [uses, notes].map((count) => html("td", { class: "number" }, thousands(count))),
    html("td", {}, used.map(line), unused.length && html("details", {}, others, unused.map(line))),
  );
}

function diseaseDetails({ name, cases, symptoms, drugs, plot, examples }) {
  const key =
    "Whiskers and ranges are 95% intervals. The dot is the share among cases without the disease. " +
    "An indirect link is one that another disease explains.";
  const quoted = ([symptom, lines]) =>
    html("details", {}, html("summary", {}, names[symptom]), lines.map((line) => html("blockquote", {}, line)));
  return [
    html("h2", {}, name),
    quiet(`${counted(cases, "case")} · ${counted(symptoms.length, "symptom")} · ${counted(drugs.length, "drug")}`),
    symptoms.length && pairTable("Symptom", symptoms, names),
    quiet(symptoms.length ? key : "No selected symptom to show."),
    plot && [html("h3", {}, "Cut-off plot"), cutoffPlot(plot, names)],
    drugs.length && [html("h3", {}, "Drugs"), pairTable("Drug", drugs, names), !symptoms.length && quiet(key)],
    examples && [html("h3", {}, "Examples (patient data)"), ...examples.map(quoted)],
  ].flat().filter(Boolean);
}

const listDiseases = pagedList(diseaseList, byId("disease-more"), diseaseItem);
const listAbbreviations = pagedList(byId("abbreviation-list"), byId("abbreviation-more"), abbreviationRow);

function showDiseases(query, id) {
  const found = findDiseases(folded(query));
  chosen = diseases.find((disease) => disease.id === id) ?? found[0];
  // Choosing a disease keeps the list, and with it the scroll position and the focus.
  if (query !== listedQuery) listDiseases(found);
  listedQuery = query;
  const links = [...diseaseList.querySelectorAll("a")];
  const tabStop = links.find((link) => link.dataset.id === chosen?.id) ?? links[0];
  for (const link of links) {
    link.setAttribute("aria-current", link.dataset.id === chosen?.id);
    link.tabIndex = link === tabStop ? 0 : -1;
  }
  byId("disease-count").textContent = counted(found.length, "disease");
  const nothing = diseases.length ? "No disease matches." : "No disease has a pair to show. A larger corpus gives more.";
  byId("disease").replaceChildren(...(chosen ? diseaseDetails(chosen) : [quiet(nothing)]));
}

function showAbbreviations(query) {
  const found = findAbbreviations(folded(query));
  listAbbreviations(found);
  byId("abbreviation-count").textContent = counted(found.length, "abbreviation");
}

function show(hash) {
  const state = new URLSearchParams(hash.slice(1));
  const view = ["abbreviations", "corpus"].find((name) => name === state.get("view")) ?? "diseases";
  const query = state.get("q") ?? "";
  for (const tab of document.querySelectorAll("nav a")) {
    tab.setAttribute("aria-current", tab.dataset.view === view);
    byId(tab.dataset.view).hidden = tab.dataset.view !== view;
  }
  if (view === "corpus") return;
  const search = view === "diseases" ? diseaseSearch : abbreviationSearch;
  if (search.value !== query) search.value = query;
  if (view === "diseases") showDiseases(query, state.get("disease"));
  else showAbbreviations(query);
}

// Typing and arrow keys add nothing to the browser's history.
function go(hash) {
  show(hash);
  history.replaceState(null, "", hash);
}

diseaseSearch.addEventListener("input", () => go(fragment({ q: diseaseSearch.value })));
abbreviationSearch.addEventListener("input", () => go(fragment({ view: "abbreviations", q: abbreviationSearch.value })));
document.querySelector(".finder").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [diseaseSearch, ...diseaseList.querySelectorAll("a")];
  const next = stops[stops.indexOf(event.target) + step];
  next?.focus();
  if (next?.hash) go(next.hash);
});
addEventListener("hashchange", () => show(location.hash));
show(location.hash);
