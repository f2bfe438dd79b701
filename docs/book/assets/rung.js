// Each diagram is drawn twice, and rung.css shows the one that suits the theme.
// So a change of theme needs no reload, and paper always gets the light one.
window.diagramsDrawn = (async () => {
  const diagrams = [...document.querySelectorAll("pre.mermaid")].map((pre) => {
    const figure = document.createElement("figure");
    figure.className = "diagram";
    pre.replaceWith(figure);
    return { figure, text: pre.textContent };
  });
  for (const [shade, theme] of [["light", "neutral"], ["dark", "dark"]]) {
    mermaid.initialize({
      startOnLoad: false,
      suppressErrorRendering: true,
      theme,
      themeVariables: shade === "dark" ? { edgeLabelBackground: "#161923" } : {},
      flowchart: { nodeSpacing: 30, rankSpacing: 30, padding: 10 },
    });
    for (const [i, { figure, text }] of diagrams.entries()) {
      const drawing = figure.appendChild(document.createElement("div"));
      drawing.className = "on-" + shade;
      try {
        drawing.innerHTML = (await mermaid.render(`diagram-${shade}-${i}`, text)).svg;
      } catch (error) {
        drawing.appendChild(document.createElement("pre")).textContent = `${error}\n\n${text}`;
      }
    }
  }
})();

// mdBook's page for printing calls print as soon as it has loaded.
const printNow = window.print.bind(window);
window.print = () => window.diagramsDrawn.then(printNow);

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("main details:not([open])")];
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
