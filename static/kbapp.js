// Behaviour that any page can ask for in its markup. Everything listens on the document, so it also
// works in what htmx swaps in.

const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

const modal = document.getElementById("modal");

function showError(text) {
  const toast = document.getElementById("error-toast").content.cloneNode(true);
  toast.querySelector("p").textContent = text;
  // A toast behind an open dialog could be neither seen nor dismissed.
  (modal.open ? modal : document.getElementById("toasts")).prepend(toast);
}

// The dialog opens when something is swapped into #modal. A data-close button, or a response with
// the header "HX-Trigger: closeModal", closes it.
let opener;
document.addEventListener("htmx:afterSwap", (event) => {
  if (event.detail.target === modal && !modal.open && modal.children.length) {
    opener = document.activeElement.closest("details")?.querySelector("summary") ?? document.activeElement;
    closeMenus();
    modal.showModal();
  }
});
modal.addEventListener("close", () => {
  modal.replaceChildren();
  opener?.focus();
});
document.addEventListener("closeModal", () => modal.close());
on("click", "[data-close]", () => modal.close());

on("click", "[data-dismiss]", (button) => button.closest(".toast").remove());
document.querySelectorAll("#toasts [data-fades]").forEach((toast) => setTimeout(() => toast.remove(), 8000));

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isMessage = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showError(isMessage ? xhr.responseText : "The server could not do that. Try again.");
});
const isPoll = ({ detail }) => detail.elt.getAttribute("hx-trigger")?.includes("every");
document.addEventListener("htmx:sendError", (event) => {
  if (!isPoll(event)) showError("The server cannot be reached.");
});

// A poll that reloaded the page now would cancel the link that was just followed. A download also
// counts as leaving, so polls are heard again after a moment.
let leftAt = -Infinity;
addEventListener("beforeunload", () => (leftAt = performance.now()));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (isPoll(event) && performance.now() - leftAt < 3000) event.preventDefault();
});

// <details class="menu"> closes like a menu.
function closeMenus(except) {
  document.querySelectorAll("details.menu[open]").forEach((menu) => (menu.open = menu === except));
}
document.addEventListener("click", (event) => closeMenus(event.target.closest("details.menu")));
on("keydown", "details.menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  closeMenus();
  menu.querySelector("summary").focus();
});

on("click", ".menu-toggle", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));

// data-confirm="Question?" on a form or its button.
on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The server carries out a repeated form once. Dropping a double click's second half also keeps the first answer,
// which may show a secret.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest?.("button");
    if (event.detail < 2 || !button?.matches("[hx-post], [type=submit], :not([type])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

// An htmx control ignores presses while it waits, and keeps its idempotency key until it has had an answer.
const keys = new WeakMap();
const isPress = ({ verb, triggeringEvent }) => verb === "post" && ["click", "submit"].includes(triggeringEvent?.type);
document.addEventListener("htmx:confirm", (event) => {
  if (isPress(event.detail) && event.detail.elt.matches(".htmx-request")) event.preventDefault();
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!isPress(detail)) return;
  if (!keys.has(detail.elt)) keys.set(detail.elt, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  detail.headers["Idempotency-Key"] = keys.get(detail.elt);
});
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  // A proxy's 502 or 504 does not say whether the request was carried out.
  if (detail.xhr.status < 500) keys.delete(detail.elt);
});

// data-tick-all="name" on a checkbox ticks its form's checkboxes of that name.
on("change", "[data-tick-all]", (box) => {
  for (const each of box.form.elements) if (each.name === box.dataset.tickAll) each.checked = box.checked;
});

// data-show-when="name=one,two" shows an element only while its form's field has one of those values, which
// are percent-encoded.
function showWhatApplies() {
  for (const element of document.querySelectorAll("[data-show-when]")) {
    const [name, values] = element.dataset.showWhen.split("=");
    const field = element.closest("form").elements[name];
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    element.hidden = !values.split(",").map(decodeURIComponent).includes(value);
  }
}
document.addEventListener("change", showWhatApplies);
document.addEventListener("htmx:load", showWhatApplies);
showWhatApplies();

// A refused form starts at its first mistake, which on a long page would be out of sight.
function focusFirstMistake() {
  const field = [...document.querySelectorAll("main [aria-invalid=true]")].find((each) => each.offsetParent);
  (field?.querySelector("input") ?? field)?.focus();
}

// After a search, Tab goes on to the results, and not through the whole menu again.
addEventListener("load", () => {
  if (document.activeElement === document.body && !location.hash && !document.querySelector("[autofocus]")) {
    document.querySelector("[data-searched]")?.focus({ preventScroll: true });
  }
  focusFirstMistake();
});

// data-upload on a form shows how much of its file has been sent, and keeps the file chosen after an error.
on("submit", "form[data-upload]", (form, event) => {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Upload progress" });
  form.append(bar);
  form.inert = true;
  const request = new XMLHttpRequest();
  const address = new URL(form.getAttribute("action") ?? "", location);
  request.open("POST", address);
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  const fail = (text) => {
    showError(text);
    form.inert = false;
    bar.remove();
  };
  request.onerror = () =>
    fail("The upload was cut off. The file may be over the size limit or have changed, or the server be out of reach.");
  request.onload = () => {
    if (request.responseURL !== address.href.split("#")[0]) return location.assign(request.responseURL);
    // Not redirected, so this is a refusal, or the form again with its errors.
    const main = request.response?.querySelector("main");
    if (!main) return request.onerror();
    const refusal = main.querySelector("#refusal");
    if (refusal) return fail(refusal.textContent);
    document.querySelector("main").replaceWith(main);
    // A server cannot fill in a file input.
    for (const input of main.querySelectorAll("form[data-upload] input[type=file]")) {
      input.files = form.elements[input.name]?.files;
    }
    htmx.process(main);
    showWhatApplies();
    main.focus();
    focusFirstMistake();
  };
  request.send(body);
});
