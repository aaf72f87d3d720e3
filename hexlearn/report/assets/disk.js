// Pick one label out of the disk, by pointing at it or at its button.
(() => {
  "use strict";
  const section = document.getElementById("disk");
  const drawing = section.querySelector("svg");
  let pinned = null;

  function show(label) {
    drawing.classList.toggle("picking", label !== null);
    for (const part of drawing.querySelectorAll("[data-label]")) {
      part.classList.toggle("picked", part.dataset.label === label);
    }
  }

  const labelAt = (event) => event.target.closest("[data-label]")?.dataset.label ?? pinned;
  for (const type of ["pointerover", "focusin"]) {
    section.addEventListener(type, (event) => show(labelAt(event)));
  }
  for (const type of ["pointerleave", "focusout"]) {
    section.addEventListener(type, () => show(pinned));
  }
  section.addEventListener("click", (event) => {
    pinned = labelAt(event) === pinned ? null : labelAt(event);
    for (const button of section.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.label === pinned);
    }
    show(pinned);
  });
})();
