// Editing forms: key-value rows, previews of built-in prompts, and focus management in the workflow editor.
(() => {
  // Removing a step or a row moves another button under the pointer, which a double click would also activate.
  function ignoreSecondClick(event) {
    if (event.detail < 2 || !event.target.closest("#editor button, [data-pair=remove]")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  document.addEventListener("click", ignoreSecondClick, true);

  document.addEventListener("click", ({ target }) => {
    if (!target.dataset.pair) return;
    const container = target.closest(".pairs");
    const rows = container.querySelectorAll(".pair:not([aria-hidden])");
    const addButton = container.querySelector("[data-pair=add]");
    if (target === addButton || rows.length === 1) {
      const blankRow = rows[0].cloneNode(true);
      blankRow.querySelectorAll("textarea").forEach((textarea) => (textarea.value = ""));
      addButton.before(blankRow);
    }
    if (target === addButton) return addButton.previousElementSibling.querySelector("textarea").focus();
    const nextSibling = target.parentElement.nextElementSibling;
    target.parentElement.remove();
    (nextSibling.querySelector("textarea") ?? nextSibling).focus();
    container.dispatchEvent(new Event("input", { bubbles: true }));
  });

  const showPrompt = (select) =>
    select
      .closest(".step")
      .querySelectorAll("[data-prompt]")
      .forEach((element) => (element.hidden = element.dataset.prompt !== select.value));
  document.addEventListener("change", ({ target }) => target.matches("select.ready") && showPrompt(target));

  document.addEventListener("htmx:afterSettle", () => {
    document.getElementById(document.getElementById("editor")?.dataset.focus)?.focus();
  });

  addEventListener("pageshow", () => {
    document.querySelectorAll("select.ready").forEach(showPrompt); // a browser may restore the selection on reload
    document.querySelector(".editing [aria-invalid=true]")?.focus();
  });
})();
