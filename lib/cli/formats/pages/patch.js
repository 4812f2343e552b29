
// Redrawing in place. Nodes that stay keep the user's focus, selection and scrolling, and a click that is under way.

const HANDLERS = ['onclick', 'onkeydown', 'onfocus', 'onblur', 'onpointermove', 'onpointerdown', 'onpointerleave'];

// As `fill`. A child that is `keyed` is followed when it moves, and the others go by their order.
function patch(node, ...children) {
  const focused = document.activeElement, selection = getSelection(), range = selection.rangeCount ? selection.getRangeAt(0) : undefined;
  patchChildren(node, fill(document.createDocumentFragment(), ...children), range?.collapsed === false ? range : undefined);
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  return node;
}

// `selected` is the range of text that the user has selected, if any.
function patchChildren(parent, model, selected) {
  const old = [...parent.childNodes], keyOf = node => node.dataset?.key;
  const byKey = new Map(old.filter(keyOf).map(node => [keyOf(node), node])), unkeyed = old.filter(node => !keyOf(node)).values();
  const wanted = [...model.childNodes].map(node => {
    const twin = keyOf(node) ? byKey.get(keyOf(node)) : unkeyed.next().value;
    byKey.delete(keyOf(node));
    return twin?.nodeName === node.nodeName ? patchNode(twin, node, selected) : node;
  });
  const kept = new Set(wanted);
  for (const node of old) if (!kept.has(node)) node.remove();
  // A node that is moved loses its selection, so the others are moved around the one that the user is at.
  const fixed = Math.max(0, wanted.findIndex(node => node.contains(selected?.startContainer ?? document.activeElement)));
  if (wanted.length && wanted[fixed].parentNode !== parent) parent.prepend(wanted[fixed]);
  for (let index = fixed - 1; index >= 0; index--)
    if (wanted[index].nextSibling !== wanted[index + 1]) wanted[index + 1].before(wanted[index]);
  for (let index = fixed + 1; index < wanted.length; index++)
    if (wanted[index].previousSibling !== wanted[index - 1]) wanted[index - 1].after(wanted[index]);
}

// A figure that is selected stays so when it changes.
function patchText(node, text, selected) {
  const { startContainer, startOffset, endContainer, endOffset } = selected ?? {}, { length } = node;
  const kept = offset => offset === length ? text.length : Math.min(offset, text.length);
  node.data = text;
  if (startContainer === node) selected.setStart(node, kept(startOffset));
  if (endContainer === node) selected.setEnd(node, kept(endOffset));
}

function patchNode(node, model, selected) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) patchText(node, model.data, selected);
    return node;
  }
  for (const name of node.getAttributeNames())
    if (!model.hasAttribute(name) && name !== 'open') node.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) === value) continue;
    // The page's policy refuses a style that is set as an attribute.
    if (name === 'style') node.style.cssText = value;
    else node.setAttribute(name, value);
  }
  for (const handler of HANDLERS) node[handler] = model[handler];
  patchChildren(node, model, selected);
  return node;
}
