// Check every checkbox of a list, or uncheck them if all are checked.
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".tick-all")) return;
  const checkboxes = [...target.previousElementSibling.querySelectorAll("input")];
  const shouldCheck = checkboxes.some((checkbox) => !checkbox.checked);
  checkboxes.forEach((checkbox) => (checkbox.checked = shouldCheck));
  checkboxes[0].dispatchEvent(new Event("change", { bubbles: true }));
});

// A list's error refers to the submitted selection, so remove it when the selection changes.
document.addEventListener("change", ({ target }) => {
  target.closest(".ticks, .picker-list")?.closest(".field").querySelector(".errorlist")?.remove();
});

// A text field fires `change` on blur, which a click on the gate causes. Swapping the gate then would drop that click.
// So text fields refresh the gate on `input` instead, except the name field, which does not affect it.
const TEXT_FIELDS = "#campaign :is([type=text], [type=number], textarea)";
document.addEventListener("change", (event) => event.target.matches(TEXT_FIELDS) && event.stopPropagation(), true);
document.addEventListener("input", ({ target }) => {
  if (target.matches(TEXT_FIELDS) && target.name !== "name") target.form.dispatchEvent(new Event("typed"));
});

// Skip swaps of the gate while one of its buttons is pressed. The server validates the values that it displayed.
let isButtonPressed = false;
let wasSwapSkipped = false;
document.addEventListener("pointerdown", ({ target }) => (isButtonPressed = Boolean(target.closest("#gate button"))));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!isButtonPressed || detail.target.id !== "gate") return;
  detail.shouldSwap = false;
  wasSwapSkipped = true;
});
document.addEventListener("pointerup", ({ target }) => {
  const submitButton = target.closest("#gate :is([name=way], [name=drop])");
  if (wasSwapSkipped && !submitButton) document.getElementById("campaign").dispatchEvent(new Event("typed"));
  isButtonPressed = wasSwapSkipped = false;
});
