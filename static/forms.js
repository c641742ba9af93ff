// Shared form behaviour: expands sections that contain an error, and refreshes previews after a history navigation.
(() => {
  function expandAncestors(element) {
    for (let section = element.closest("details"); section; section = section.parentElement.closest("details")) {
      section.open = true;
    }
  }

  const revealErrors = () =>
    document.querySelectorAll("form :is(.errorlist, [aria-invalid=true])").forEach(expandAncestors);
  revealErrors();
  document.addEventListener("htmx:afterSettle", revealErrors);
  // Native validation blocks submission with no message if the invalid field is hidden.
  document.addEventListener("invalid", ({ target }) => expandAncestors(target), true);

  // After Back, the browser restores field values that may differ from those that the page was rendered with.
  function syncRestoredForms() {
    document.querySelectorAll("form[hx-push-url]").forEach((form) => form.reset()); // the URL holds their state
    for (const preview of document.querySelectorAll('form [hx-trigger^="change from"]')) {
      preview.closest("form").dispatchEvent(new Event("change"));
    }
  }

  addEventListener("pageshow", () => {
    const [{ type }] = performance.getEntriesByType("navigation");
    if (type !== "navigate") setTimeout(syncRestoredForms);
  });
})();
