// A notebook runs this once for each display, so it declares nothing global, and each report keeps its own state.
for (const root of document.querySelectorAll(".mapper-report")) {
  const all = (selector) => [...root.querySelectorAll(selector)];
  const [menu] = all("select.op");
  const [slider] = all("input.slot");
  if (!menu || root.isWired) continue;
  root.isWired = true;
  root.tabIndex = -1;

  const mark = (name, selector) => {
    for (const element of all(`.${name}`)) element.classList.remove(name);
    for (const element of all(selector)) element.classList.add(name);
  };

  const showSlot = (wanted) => {
    const ii = Number(slider.max) + 1;
    const slot = String((wanted + ii) % ii);
    slider.value = all("output")[0].textContent = slot;
    for (const layer of all("[data-layer]")) {
      layer.setAttribute("visibility", layer.dataset.layer === slot ? "visible" : "hidden");
    }
    mark("now", `.line[data-slot="${slot}"]`);
  };

  const step = (by) => showSlot(Number(slider.value) + by);

  // Scrolls the element's own box, and never the page.
  const reveal = (element) => {
    const box = element.closest(".picture, .program");
    const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
    if (inner.left < outer.left || inner.right > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 2;
  };

  const choose = (op) => {
    menu.value = op;
    root.classList.toggle("choosing", op !== "");
    mark("chosen", `[data-op="${op}"]`);
    mark("routed", `[data-ends~="${op}"]`);
    const near = all('[data-picture="graph"] .routed').flatMap((edge) => edge.dataset.ends.split(" "));
    mark("near", [op, ...near].map((id) => `[data-op="${id}"]`).join());
    for (const card of all("[data-card]")) card.hidden = card.dataset.card !== op;
    if (op !== "") showSlot(Number(all(`[data-card="${op}"]`)[0].dataset.slot));
    all(".chosen").forEach(reveal);
  };

  menu.addEventListener("change", () => choose(menu.value));
  slider.addEventListener("input", () => step(0));

  root.addEventListener("click", ({ target }) => {
    const { op, value, step: by } = target.closest("[data-op], [data-value], [data-step]")?.dataset ?? {};
    if (by) step(Number(by));
    else if (op ?? value) choose(op === menu.value ? "" : (op ?? value));
    else if (target.closest("svg")) choose("");
  });

  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Escape: () => choose("") };
  root.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  });

  for (const box of all(".pane .picture")) box.scrollLeft = (box.scrollWidth - box.clientWidth) / 2;
  choose(menu.value);
  step(0);
}

for (const button of document.querySelectorAll(".mapper-plan .cycles button")) {
  button.onclick = () => {
    const sections = button.closest(".mapper-plan").querySelectorAll(".configuration");
    sections.forEach((section, number) => (section.open = String(number) === button.value));
    sections[button.value].querySelector("summary").scrollIntoView({ block: "center" });
  };
}
