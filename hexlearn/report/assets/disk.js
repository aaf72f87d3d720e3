// Pick a label out of the disk, with the labels that contain it and those that exclude it.
(() => {
  "use strict";
  const section = document.getElementById("disk");
  const drawing = section.querySelector("svg");
  const caption = document.getElementById("picked");
  const labels = JSON.parse(document.getElementById("neighbours").textContent);
  const hint = [...caption.childNodes];
  let pinned = null;

  function line(className, title, text) {
    const element = Object.assign(document.createElement("span"), { className });
    element.append(Object.assign(document.createElement("b"), { textContent: title }), ` ${text}`);
    return element;
  }

  function show(place) {
    const label = labels[place];
    drawing.classList.toggle("picking", Boolean(label));
    for (const part of section.querySelectorAll("[data-label]")) {
      const own = Number(part.dataset.label);
      part.classList.toggle("picked", part.dataset.label === place);
      part.classList.toggle("contains", Boolean(label?.above.includes(own)));
      part.classList.toggle("excludes", Boolean(label?.apart.includes(own)));
    }
    if (!label) return caption.replaceChildren(...hint);
    caption.replaceChildren(
      line("", label.name, label.id === label.name ? "" : label.id),
      line("contains", "Within:", label.within || "nothing"),
      line("excludes", "Excludes:", label.excludes || "nothing that is declared"),
      ...(label.assumed ? [line("excludes", "Assumed to exclude:", label.assumed)] : []),
    );
  }

  const labelAt = (event) => event.target.closest("[data-label]")?.dataset.label ?? pinned;
  for (const type of ["pointerover", "focusin"]) {
    section.addEventListener(type, (event) => show(labelAt(event)));
  }
  for (const type of ["pointerleave", "focusout"]) {
    section.addEventListener(type, () => show(pinned));
  }
  section.addEventListener("click", (event) => {
    if (!event.target.closest("svg, [data-label]")) return;
    pinned = labelAt(event) === pinned ? null : labelAt(event);
    for (const button of section.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.label === pinned);
    }
    show(pinned);
  });
})();
