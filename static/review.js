// Keyboard shortcuts and score buttons of the blind review queue. The form also works without them.
(() => {
  const form = document.getElementById("review");
  if (!form) return;
  const scoreInput = form.elements.score;
  const scoreButtons = form.querySelectorAll(".picks button");
  const parseScore = () => parseFloat(scoreInput.value.replace(",", "."));
  const highlightButton = () =>
    scoreButtons.forEach((button) => button.classList.toggle("picked", +button.value === parseScore()));

  function setScore(value) {
    scoreInput.value = Math.min(10, Math.max(0, value)).toLocaleString(document.documentElement.lang);
    highlightButton();
  }

  // On a touch device, focus opens a keyboard over the text. Scroll to the field only if it has an error.
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const isInvalid = scoreInput.hasAttribute("aria-invalid");
  if (hasKeyboard || isInvalid) scoreInput.focus({ preventScroll: !isInvalid });

  scoreInput.addEventListener("input", highlightButton);
  scoreInput.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowUp: 0.5, ArrowDown: -0.5 }[event.key];
    if (step) setScore(Number.isNaN(parseScore()) ? 5 : parseScore() + step);
    else if (event.key.toLowerCase() === "s") document.getElementById("skip").click();
    else return;
    event.preventDefault();
  });

  scoreButtons.forEach((button) =>
    button.addEventListener("click", () => {
      setScore(+button.value);
      if (hasKeyboard) scoreInput.focus();
    }),
  );
})();
