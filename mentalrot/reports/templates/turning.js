// An enrolled view leaves its panel, turns as the search turned it, and settles on the photo.
// The markup is that of `turn` in parts.html, and its values come from `mentalrot.reports.turn_evidence`.
function playTurn(turn) {
  const view = turn.querySelector(".view"), half = view.offsetWidth / 2;
  // The warp is in units of half a panel, row by row. CSS wants pixels, column by column.
  const [a, b, c, d, e, f, g, h, i] = JSON.parse(turn.dataset.warp);
  const warp = `matrix3d(${[a, d, 0, g / half, b, e, 0, h / half, 0, 0, 1, 0, c * half, f * half, 0, i]})`;
  const turned = `${warp} rotateY(${turn.dataset.mirrored === "true" ? 180 : 0}deg)`;
  const upright = "matrix3d(1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1) rotateY(0deg)";
  const step = (offset, panel, pose, opacity) =>
    ({ offset, opacity, transform: `translateX(${100 * panel}%) ${pose}`, easing: "ease-in-out" });
  view.getAnimations().forEach(animation => animation.cancel());
  view.animate([step(0, 0, upright, 1), step(0.15, 0, upright, 1), step(0.5, 1, turned, 1), step(0.75, 2, turned, 1),
    step(0.85, 2, turned, 1), step(1, 2, turned, 0)], 3200);
}

const turnsInSight = new IntersectionObserver(entries => entries.filter(entry => entry.isIntersecting).forEach(entry => {
  turnsInSight.unobserve(entry.target);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) playTurn(entry.target);
}), { threshold: 0.9 });

// Each turn below `root` plays when it is pressed, and once as it comes into sight unless less motion is preferred.
function watchTurns(root = document) {
  for (const turn of root.querySelectorAll(".turn[data-warp]")) {
    turn.onclick = () => playTurn(turn);
    turnsInSight.observe(turn);
  }
}
