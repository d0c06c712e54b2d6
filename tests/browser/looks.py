"""What a page looks like once the browser has laid it out."""

# WCAG's contrast ratio for each piece of text, against every tint beneath it. A canvas does the
# blending, as it understands any CSS colour.
_CONTRASTS = """root => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const paint = (colour, opacity = 1) => {
    Object.assign(pen, {fillStyle: colour, globalAlpha: opacity}).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
      .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const hasText = node => node.nodeType == Node.TEXT_NODE && node.data.trim();
  return [...root.querySelectorAll("*")]
    .filter(element => element.checkVisibility() && [...element.childNodes].some(hasText))
    .map(element => {
      const layers = [];
      for (let at = element; at; at = at.parentElement) layers.unshift(getComputedStyle(at));
      const behind = layers.map(layer => paint(layer.backgroundColor)).at(-1);
      const ink = paint(layers.at(-1).color, layers.reduce((all, layer) => all * layer.opacity, 1));
      return [element.textContent, Math.max(ink / behind, behind / ink)];
    });
}"""
READABLE = 4.5  # WCAG level AA


def faint_text(locator):
    contrasts = locator.evaluate(_CONTRASTS)
    assert contrasts, "no text is visible"
    return {text: ratio for text, ratio in contrasts if ratio < READABLE}
