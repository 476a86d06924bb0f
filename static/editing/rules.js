// The rows of a list of rules. An action's option says which inputs it takes, and what to call them.
// A form that htmx draws again brings this script again.
if (!window.hasRulesEditor) {
  window.hasRulesEditor = true;
  function fit(row) {
    const action = row.querySelector("select").selectedOptions[0].dataset;
    row.querySelector("[data-part=field] input").placeholder = action.example;
    for (const part of ["find", "text", "to"]) {
      const field = row.querySelector(`[data-part=${part}]`);
      field.hidden = !(part in action);
      field.querySelector("span").textContent = action[part] ?? "";
    }
  }
  const fitAll = () => document.querySelectorAll(".rule-rows > li").forEach(fit);

  document.addEventListener("change", ({ target }) => target.matches(".rule-rows select") && fit(target.closest("li")));
  document.addEventListener("htmx:load", fitAll);
  document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
    if (!target.matches(".rule-rows")) return;
    // Saved rules have come, and take the place of any empty row.
    const isEmpty = (row) => [...row.querySelectorAll("input")].every((input) => !input.value);
    [...target.children].filter(isEmpty).forEach((row) => row.remove());
    target.parentElement.querySelector("details").open = false;
    target.dispatchEvent(new Event("input", { bubbles: true }));
  });
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-rules]");
    if (!button) return;
    const editor = button.closest(".rules");
    const row = button.closest("li");
    if (button.dataset.rules === "add") {
      editor.querySelector(".rule-rows").append(editor.querySelector("template").content.cloneNode(true));
      fitAll();
      editor.querySelector(".rule-rows > :last-child select").focus();
    } else if (button.dataset.rules === "up") {
      if (row.previousElementSibling) row.after(row.previousElementSibling);
    } else {
      row.remove();
      editor.querySelector("[data-rules=add]").focus();
    }
    editor.dispatchEvent(new Event("input", { bubbles: true }));
  });
  fitAll();
}
