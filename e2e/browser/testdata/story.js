const disabled = location.search.includes("--disabled") ? "disabled" : "";

function component(name, html, wire = () => {}) {
  customElements.define(name, class extends HTMLElement {
    connectedCallback() {
      this.attachShadow({ mode: "open" }).innerHTML = html;
      wire(this.shadowRoot);
    }
  });
}

component("my-button", `<button ${disabled} style="font: inherit"><slot></slot></button>`);

component("my-date-input", `<label>Start date <input style="font: inherit" role="combobox" aria-expanded="false" ${disabled}></label>`, (root) => {
  const input = root.querySelector("input");
  input.oninput = () => (input.ariaExpanded = "true");
  input.onkeydown = (event) => {
    if (event.key === "Escape" && event.isTrusted) input.ariaExpanded = "false";
  };
});

component("my-date-picker", `<my-date-input></my-date-input><h2>January 2026</h2><my-button id="next">Next month</my-button>`, (root) => {
  root.querySelector("#next").onclick = function nextMonth() {
    root.querySelector("h2").textContent = "February 2026";
    console.error("No holidays for %s", "February", { year: 2026 });
    undefined.days;
  };
});

const motion = matchMedia("(prefers-reduced-motion: reduce)").matches ? "reduced" : "full";
document.querySelector("#media").textContent = `Loaded at ${innerWidth}x${innerHeight}, ${motion} motion, ${navigator.maxTouchPoints} touch points`;
fetch("/api/holidays");
