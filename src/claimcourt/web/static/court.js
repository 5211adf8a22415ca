// The page works without this: it only shows the slider's value as it moves.
for (const slider of document.querySelectorAll(".sure input")) {
  const show = () => (slider.form.querySelector("output").value = `${slider.value}%`);
  slider.addEventListener("input", show);
  addEventListener("pageshow", show);
}
