// Makes the report on one configuration interactive. Its state is the choice (an op's id, a line's key or nothing)
// and the slot on show, from which all highlighting follows.
const wireConfiguration = (root, onChange) => {
  const [menu] = all(root, "select.choice");
  const [slider] = all(root, "input.slot");
  const state = { choice: "", slot: 0 };
  root.tabIndex = -1;

  const mark = (name, selectors) => {
    for (const element of all(root, `.${name}`)) element.classList.remove(name);
    if (selectors.length) for (const element of all(root, selectors.join())) element.classList.add(name);
  };

  const showSlot = (wanted) => {
    if (!slider) return;
    const ii = Number(slider.max) + 1;
    state.slot = ((Math.trunc(wanted) % ii) + ii) % ii || 0;
    slider.value = all(root, "output")[0].textContent = state.slot;
    for (const layer of all(root, "[data-layer]")) {
      layer.setAttribute("visibility", Number(layer.dataset.layer) === state.slot ? "visible" : "hidden");
    }
    mark("now", [`.line[data-slot="${state.slot}"]`]);
  };

  const cardOf = (choice) => all(root, "[data-card]").find((card) => card.dataset.card === choice);
  const chosenIn = (box) => all(box, ".chosen").filter((each) => !each.closest('[visibility="hidden"]'));
  const revealChoice = (box) => reveal(box, chosenIn(box));

  const choose = (wanted) => {
    const choice = (state.choice = menu.value = cardOf(wanted) ? wanted : "");
    const [line] = all(root, `[data-line="${choice}"]`);
    const ops = line ? line.dataset.ops.split(" ") : [choice];
    root.classList.toggle("choosing", choice !== "");
    mark("chosen", [`[data-line="${choice}"]`, `[data-ops~="${choice}"]`, ...ops.map((op) => `[data-op="${op}"]`)]);
    mark("routed", [`[data-ends~="${choice}"]`]);
    const near = all(root, '[data-picture="graph"] .routed').flatMap((edge) => edge.dataset.ends.split(" "));
    mark("near", near.map((id) => `[data-op="${id}"]`));
    for (const card of all(root, "[data-card]")) card.hidden = card.dataset.card !== choice;
    if (choice && !all(root, `[data-layer="${state.slot}"] .chosen`).length) showSlot(Number(cardOf(ops[0]).dataset.slot));
  };

  // A box further down scrolls to the choice only when it comes into sight, which spares a large report its layout.
  const inSight = new Set();
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) revealChoice(target);
      if (isIntersecting) inSight.add(target);
      else inSight.delete(target);
    }
  });
  for (const box of all(root, "details:not(.configuration) > :is(.picture, .program)")) watcher.observe(box);

  // Scrolls each box to the choice.
  // The page itself moves only to show a pane that stands beside `origin`, or any pane if the choice came from the menu.
  const follow = (origin) => {
    if (!state.choice) return;
    [...all(root, ".pane .picture, .source"), ...inSight].forEach(revealChoice);
    const top = rectOf(all(root, ".controls")[0]).height;
    const screen = new DOMRect(0, top, innerWidth, innerHeight - top);
    for (const box of all(root, ".pane .picture")) {
      const isBeside = origin === menu || (origin && rectOf(origin).top === rectOf(box.parentNode).top);
      const shown = chosenIn(box).map(rectOf).filter((rect) => holds(inside(box), rect));
      if (isBeside && shown.length && !shown.some((rect) => holds(screen, rect))) box.scrollIntoView({ block: "nearest" });
    }
  };

  const pick = (choice, origin) => {
    choose(choice);
    follow(origin);
    onChange();
  };

  const step = (by) => {
    showSlot(state.slot + by);
    onChange();
  };

  menu.addEventListener("change", () => pick(menu.value, menu));
  slider?.addEventListener("input", () => step(slider.value - state.slot));
  root.addEventListener("click", ({ target }) => {
    const found = target.closest("[data-op], [data-value], [data-line], [data-choose], [data-step]")?.dataset ?? {};
    const toggled = found.op ?? found.line;
    const choice = toggled === state.choice ? "" : (toggled ?? found.value ?? found.choose);
    if (found.step) step(Number(found.step));
    else if (choice !== undefined || target.closest("svg")) pick(choice ?? "", target.closest(".pane, .side"));
    if (found.choose) root.focus({ preventScroll: true }); // its button is hidden now
  });

  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Escape: () => pick("") };
  const press = (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  };
  root.addEventListener("keydown", press);

  const [source] = all(root, ".source");
  const settlers = all(root, ".pane").map((pane) =>
    wirePane(pane, (box) => {
      revealChoice(box);
      if (source && !state.choice) reveal(source, all(source, source.querySelector(".blocked") ? ".blocked" : "[data-line]"));
    }),
  );

  const restore = ({ choice = "", slot }) => {
    choose(choice);
    showSlot(Number(slot ?? state.slot));
    settlers.forEach((settle) => settle());
    follow(menu);
  };
  return { root, state, press, restore };
};
