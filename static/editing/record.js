// The record editor. A hidden copy of each line, wrapped as in the textarea, gives the textarea its height and each
// note its place.
{
  const text = document.getElementById("record-text");
  const mirror = document.querySelector(".lines .mirror");
  const check = document.getElementById("check");
  const lines = () => text.value.split("\n");
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  let checkedLines = lines();

  function draw() {
    const notes = new Map([...check.querySelectorAll("[data-note]")].reverse().map((each) => [each.dataset.line, each]));
    const rows = lines().map((line, index) => {
      // Until the next check, a note stays only with the very line that it was about.
      const { note = "", tone = "" } = (line === checkedLines[index] && notes.get(`${index + 1}`)?.dataset) || {};
      const row = element("div", { className: tone });
      row.append(element("span", { textContent: `${line} ` }), element("small", { textContent: note, title: note }));
      return row;
    });
    mirror.replaceChildren(...rows);
  }

  function select(number) {
    const start = lines().slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
    text.focus({ preventScroll: true });
    text.setSelectionRange(start, start + (lines()[number - 1] ?? "").length);
    mirror.children[number - 1]?.scrollIntoView({ block: "nearest" });
  }

  text.addEventListener("input", draw);
  check.addEventListener("htmx:afterSwap", ({ detail }) => {
    checkedLines = detail.requestConfig.parameters.text.split(/\r?\n/);
    draw();
  });
  check.addEventListener("click", ({ target }) => {
    const { line, use } = target.closest("[data-line]")?.dataset ?? {};
    if (!line || lines()[line - 1] !== checkedLines[line - 1]) return;
    select(line);
    // Unlike setting the value, this can be taken back with Ctrl+Z.
    if (use) document.execCommand("insertText", false, use);
    text.selectionStart = text.selectionEnd;
  });
  text.form.addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "Enter") {
      event.preventDefault();
      document.getElementById("save-record").focus();
    } else if (event.key === "F8") {
      event.preventDefault();
      const here = text.value.slice(0, text.selectionStart).split("\n").length;
      const marked = [...check.querySelectorAll("[data-tone=error]")].map((each) => Number(each.dataset.line));
      if (marked.length) select(marked.find((line) => line > here) ?? marked[0]);
      text.selectionStart = text.selectionEnd;
    }
  });
  draw();
}
