// The export modal's searchable, sortable lists. Tab passes over their checkboxes, and the arrow keys go through them.

const labelsOf = (list) => [...list.querySelectorAll("label")];

document.addEventListener("input", ({ target: box }) => {
  if (!box.matches("[data-find-field]")) return;
  const list = box.closest(".export-choices");
  const words = box.value.toLowerCase().split(" ");
  const labels = labelsOf(list);
  for (const label of labels) {
    label.parentElement.hidden = !words.every((word) => label.textContent.toLowerCase().includes(word));
  }
  list.querySelector(".help").hidden = labels.some((label) => !label.parentElement.hidden);
});

// A form sends its checkboxes in the page's order, and that is the order of the columns.
function move(choice, step) {
  const box = choice?.querySelector("input:checked");
  if (!box) return;
  const ticked = [...choice.parentElement.querySelectorAll(".export-choice:has(:checked)")];
  const place = ticked.indexOf(choice) + step;
  if (!ticked[place]) return;
  ticked[place][step > 0 ? "after" : "before"](choice);
  box.focus();
  const said = `${box.labels[0].textContent.trim()} is now ${place + 1} of ${ticked.length}.`;
  choice.closest(".export-choices").querySelector("[aria-live]").textContent = said;
  box.dispatchEvent(new Event("change", { bubbles: true }));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".export-choice [data-move]")) move(target.parentElement, Number(target.dataset.move));
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const list = target.closest(".export-choices");
  // Left alone, Enter would start the export.
  if (key === "Enter" && target.id === "export-name") {
    event.preventDefault();
    document.getElementById("export-save").click();
  }
  if (!list || !["Enter", "ArrowDown", "ArrowUp"].includes(key)) return;
  event.preventDefault();
  if (event.altKey && key !== "Enter") return move(target.closest(".export-choice"), key === "ArrowDown" ? 1 : -1);
  const box = list.querySelector("[data-find-field]");
  const stops = [box, ...labelsOf(list).flatMap((label) => (label.parentElement.hidden ? [] : label.control))];
  if (key !== "Enter") stops[Math.max(stops.indexOf(target), 0) + (key === "ArrowDown" ? 1 : -1)]?.focus();
  else if (target !== box) target.click();
  else if (box.value.trim()) {
    stops[1]?.click();
    box.select();
  }
});
