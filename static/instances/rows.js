// data-add-row="prefix" on a button adds a row to that formset, from the <template> before the button.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-add-row]");
  if (!button) return;
  const total = button.form.elements[`${button.dataset.addRow}-TOTAL_FORMS`];
  const template = button.previousElementSibling;
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__prefix__", total.value++));
  template.previousElementSibling.querySelector("input").focus();
});
