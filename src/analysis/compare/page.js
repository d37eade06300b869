const controls = document.getElementById("controls");
const wipe = document.getElementById("wipe");
const slider = document.getElementById("slider");

function show() {
  const { statistic, rays, left, right } = Object.fromEntries(new FormData(controls));
  for (const figure of wipe.querySelectorAll("figure")) {
    figure.hidden = figure.dataset.view !== `${statistic} ${rays}`;
  }
  for (const layer of wipe.querySelectorAll(".layer")) {
    layer.classList.toggle("left", layer.dataset.layer === left);
    layer.classList.toggle("right", layer.dataset.layer === right);
  }
  wipe.style.setProperty("--split", `${slider.value}%`);
}

controls.addEventListener("input", show);
slider.addEventListener("input", show);
show();
