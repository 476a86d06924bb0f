// The export modal's searchable lists, and what Enter does in its text boxes.

const labelsBeside = (box) => [...box.nextElementSibling.querySelectorAll("label")];

document.addEventListener("input", ({ target: box }) => {
  if (!box.matches("[data-find-field]")) return;
  const words = box.value.toLowerCase().split(" ");
  const labels = labelsBeside(box);
  for (const label of labels) label.hidden = !words.every((word) => label.textContent.toLowerCase().includes(word));
  box.nextElementSibling.querySelector(".help").hidden = labels.some((label) => !label.hidden);
});

// Left alone, Enter in either box would start the export.
document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (event.key !== "Enter" || !box.matches("[data-find-field], #export-name")) return;
  event.preventDefault();
  if (box.id === "export-name") return document.getElementById("export-save").click();
  if (!box.value.trim()) return;
  labelsBeside(box).find((label) => !label.hidden)?.control.click();
  box.select();
});
