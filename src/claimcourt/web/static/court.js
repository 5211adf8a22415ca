// The page works without this. It only adds comforts.

for (const slider of document.querySelectorAll(".sure input")) {
  const show = () => (slider.form.querySelector("output").value = `${slider.value}%`);
  slider.addEventListener("input", show);
  addEventListener("pageshow", show);
}

// The desk is one form with many buttons: Enter in a field presses the one that belongs to it.
document.querySelector(".work")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.repeat || !event.target.matches("input")) return;
  event.preventDefault();
  event.target.closest(".group").querySelector("button").click();
});

// Only the agents that can play the chosen task are on offer.
const picker = document.querySelector(".picker");
if (picker?.elements.agent) {
  const { task, agent } = picker.elements;
  const offer = () => {
    const able = JSON.parse(task.selectedOptions[0].dataset.agents);
    for (const option of agent.options) option.disabled = !able.includes(option.value);
    if (!able.includes(agent.value)) agent.value = able[0];
  };
  task.addEventListener("change", offer);
  addEventListener("pageshow", offer);
}

// Follow a model at work, until the visitor turns to choosing something else or has a refusal to read.
if (document.body.matches(".working") && !document.querySelector("#alert")) {
  const timer = setTimeout(() => location.reload(), 2000);
  for (const type of ["focusin", "input", "submit"]) picker.addEventListener(type, () => clearTimeout(timer));
}

// A page with no claim, such as the token's, can be the answer to a POST. This lets Back fetch it afresh.
if (!document.querySelector(".desk")) history.replaceState(null, "");
