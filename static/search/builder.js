// The query builder. Its rows write the Query box, after whatever was typed there that rows cannot show.

const { terms, rows } = JSON.parse(document.getElementById("builder-data").textContent);
const box = document.getElementById("id_query");
const list = document.getElementById("builder-rows");
const WORDS = { "=": "equals", starts: "starts with", matches: "matches the pattern", ">=": "on or after", ">": "after", "<=": "on or before", "<": "before" };
let typed = rows.length ? "" : box.value.trim();

const part = (row, name) => row.querySelector(`[data-part="${name}"]`);

function offerOperators(row) {
  const { operators, example } = terms[part(row, "term").value];
  part(row, "operator").replaceChildren(...operators.map((each) => new Option(WORDS[each] ?? each, each)));
  part(row, "value").placeholder = example;
}

function addRow({ join = "and", negated = false, term = "", field = "", operator, value = "" } = {}) {
  const row = document.getElementById("builder-row").content.firstElementChild.cloneNode(true);
  part(row, "term").append(...Object.entries(terms).map(([name, { label }]) => new Option(label, name)));
  for (const [name, text] of Object.entries({ join, term, field, value })) part(row, name).value = text;
  part(row, "negated").checked = negated;
  offerOperators(row);
  if (operator) part(row, "operator").value = operator;
  list.append(row);
  showParts();
  return row;
}

function showParts() {
  for (const row of list.children) {
    part(row, "join").hidden = row === list.firstElementChild && !typed;
    part(row, "field").hidden = part(row, "term").value !== "";
    part(row, "value").hidden = part(row, "operator").value === "exists";
  }
}

function write() {
  showParts();
  let query = "";
  for (const row of list.children) {
    const [join, term, field, operator, value] = ["join", "term", "field", "operator", "value"].map((name) => part(row, name).value);
    const subject = term || field.trim();
    if (!subject) continue;
    const test = operator === "exists" ? operator : `${operator} "${value.replaceAll('"', '""')}"`;
    query ||= typed && `(${typed})`;
    query += `${query && ` ${join} `}${part(row, "negated").checked ? "not " : ""}${subject} ${test}`;
  }
  box.value = query || typed;
}

list.addEventListener("input", ({ target }) => {
  if (target.dataset.part === "term") offerOperators(target.parentElement);
  write();
});
list.addEventListener("click", ({ target }) => {
  if (target.dataset.part !== "remove") return;
  target.parentElement.remove();
  write();
  document.getElementById("builder-add").focus();
});
document.getElementById("builder-add").addEventListener("click", () => part(addRow(), "term").focus());

box.addEventListener("input", () => {
  typed = box.value.trim();
  list.replaceChildren();
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.form.requestSubmit();
});

rows.forEach(addRow);
if (!box.value) addRow();
// An error names a character, so the cursor goes there.
const position = document.querySelector("#id_query ~ .errorlist")?.textContent.match(/^At character (\d+)/);
if (position) {
  box.focus();
  box.setSelectionRange(position[1] - 1, Number(position[1]));
}
