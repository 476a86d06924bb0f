// The export modal's searchable lists. Tab passes over their checkboxes, and the arrow keys go through them.

const labelsOf = (list) => [...list.querySelectorAll("label")];

document.addEventListener("input", ({ target: box }) => {
  if (!box.matches("[data-find-field]")) return;
  const list = box.closest(".export-choices");
  const words = box.value.toLowerCase().split(" ");
  const labels = labelsOf(list);
  for (const label of labels) label.hidden = !words.every((word) => label.textContent.toLowerCase().includes(word));
  list.querySelector(".help").hidden = labels.some((label) => !label.hidden);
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
  const box = list.querySelector("[data-find-field]");
  const stops = [box, ...labelsOf(list).flatMap((label) => (label.hidden ? [] : label.control))];
  if (key !== "Enter") stops[Math.max(stops.indexOf(target), 0) + (key === "ArrowDown" ? 1 : -1)]?.focus();
  else if (target !== box) target.click();
  else if (box.value.trim()) {
    stops[1]?.click();
    box.select();
  }
});
