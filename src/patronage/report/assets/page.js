// Draws the charts and looks up precomputed figures. Nothing is calculated here.
"use strict";

const read = (script) => JSON.parse(script.textContent);

async function draw(box) {
  const width = box.clientWidth;
  const spec = read(box.nextElementSibling);
  const config = read(document.getElementById("theme"));
  config.legend.columns = Math.floor(width / 135);
  if (width < 480) {
    config.axisYBand.labelLimit = width * 0.42;
  }
  if (spec.facet) {
    spec.spec.width = spec.spec.height = (Math.max(width, 520) - 130) / 3;
  } else {
    Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  }
  box.drawn?.finalize();
  box.drawn = await vegaEmbed(box, { ...spec, config }, { renderer: "svg", actions: false });
}

let drawnAt;
async function drawAll() {
  if (drawnAt === document.body.clientWidth || document.body.clientWidth < 200) return;
  drawnAt = document.body.clientWidth;
  for (const box of document.querySelectorAll(".chart")) {
    await draw(box).catch(console.error);
  }
  document.body.dataset.drawn = drawnAt;
}

function lookUp(form) {
  const sliders = [...form.querySelectorAll("input")];
  const figures = read(form.querySelector("script"))[sliders.map((s) => s.value).join()];
  form.querySelectorAll("output").forEach((output, i) => (output.textContent = figures[i]));
  for (const slider of sliders) {
    const stop = JSON.parse(slider.dataset.stops)[slider.value];
    slider.previousElementSibling.textContent = slider.ariaValueText = stop;
  }
  form.querySelector("button").disabled = sliders.every((s) => s.value === s.defaultValue);
}

for (const form of document.querySelectorAll(".controls")) {
  form.addEventListener("input", () => lookUp(form));
  form.addEventListener("reset", () => setTimeout(lookUp, 0, form));
}

let drawing = drawAll();
addEventListener("resize", () => (drawing = drawing.then(drawAll)));
