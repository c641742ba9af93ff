// Filters a list of projects by search text and by label. A hidden project stays selected.
function setUpPicker(picker) {
  picker.dataset.ready = "";
  const normalizeText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const filters = picker.querySelector(".picker-filters");
  const rows = [...picker.querySelectorAll(".picker-list label")].map((row) => {
    const labels = JSON.parse(row.dataset.labels);
    const text = normalizeText([row.textContent, row.dataset.words, ...Object.values(labels)].join(" "));
    return { row, checkbox: row.querySelector("input"), labels, text };
  });

  function updateCounts() {
    picker.querySelector("[data-count=shown]").textContent = rows.filter(({ row }) => !row.hidden).length;
    picker.querySelector("[data-count=chosen]").textContent = rows.filter(({ checkbox }) => checkbox.checked).length;
  }

  function applyFilters() {
    const words = normalizeText(filters.querySelector("input").value).split(/\s+/);
    const activeSelects = [...filters.querySelectorAll("select")].filter((select) => select.value);
    for (const { row, labels, text } of rows) {
      const matchesLabels = activeSelects.every((select) => labels[select.dataset.label] === select.value);
      row.hidden = !matchesLabels || !words.every((word) => text.includes(word));
    }
    updateCounts();
  }

  // Filtering does not change the selection, so its events must not propagate to the form.
  for (const name of ["input", "change"]) {
    filters.addEventListener(name, (event) => {
      event.stopPropagation();
      applyFilters();
    });
  }
  filters.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

  picker.addEventListener("click", ({ target }) => {
    if (!target.dataset.tick) return;
    for (const { row, checkbox } of rows) {
      checkbox.checked = target.dataset.tick === "shown" && (checkbox.checked || !row.hidden);
    }
    rows[0].checkbox.dispatchEvent(new Event("change", { bubbles: true }));
  });
  picker.addEventListener("change", updateCounts);
  addEventListener("pageshow", () => setTimeout(applyFilters)); // Back restores the selection and the filters
  applyFilters();
}

function setUpPickers() {
  document.querySelectorAll(".project-picker:has(.picker-filters):not([data-ready])").forEach(setUpPicker);
}

setUpPickers();
document.addEventListener("htmx:load", ({ target }) => {
  if (!target.matches(".project-picker")) return;
  setUpPickers();
  target.dispatchEvent(new Event("change", { bubbles: true })); // the swap discarded the previous selection
});
