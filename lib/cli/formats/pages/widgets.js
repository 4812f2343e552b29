
// What all pages share. A string reaches the document only as a text node.

// For codecs. The first are the easiest to tell apart.
const HUES = [212, 28, 158, 282, 348, 188, 52, 100, 250, 318, 8, 128, 76];

const byId = id => document.getElementById(id);

// Calls `draw` with the JSON that the command wrote into the element with this id.
function startPage(id, draw) {
  document.addEventListener('DOMContentLoaded', () => {
    document.querySelector('main').hidden = false;
    draw(JSON.parse(byId(id).textContent));
  });
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean)
    .map(child => typeof child === 'string' ? printable(child) : child));
  return node;
}

// As in make('td.number', 'text', node). Children that are false or empty are left out.
function make(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, ...children);
}

function makeButton(tagAndClasses, onclick, ...children) {
  return Object.assign(make(tagAndClasses, ...children), { type: 'button', onclick });
}

function makeShape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

function tinted(node, hue) {
  node.style.setProperty('--hue', hue);
  return node;
}

// The command's sentences mark code with backticks.
function withCode(sentence) {
  const parts = sentence.split('`');
  return parts.length % 2 ? parts.map((part, index) => index % 2 ? make('code', part) : part) : [sentence];
}

// From pairs of a title and a value.
function figureList(pairs) {
  return pairs.filter(Boolean).map(([title, value]) => make('div', make('dt', title), make('dd', value)));
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}

function withTooltip(node, describe) {
  const tooltip = byId('tooltip'), GAP = 14;
  const place = (x, y) => {
    const { width, height } = tooltip.getBoundingClientRect(), { clientWidth, clientHeight } = document.documentElement;
    tooltip.style.left = `${Math.max(0, Math.min(x + GAP, clientWidth - width - GAP))}px`;
    tooltip.style.top = `${Math.max(0, y + GAP + height < clientHeight ? y + GAP : y - GAP - height)}px`;
  };
  const placeAtNode = () => {
    const box = node.getBoundingClientRect();
    place(box.left, box.bottom);
  };
  node.onpointerenter = node.onfocus = event => {
    fill(tooltip, describe()).hidden = false;
    placeAtNode();
    // The browser scrolls to the focus only after this event.
    if (event.type === 'focus' && node.matches(':focus-visible')) requestAnimationFrame(placeAtNode);
  };
  node.onpointermove = event => place(event.clientX, event.clientY);
  node.onpointerleave = node.onblur = hideTooltip;
  return node;
}

// Marks a control that a redraw replaces, so that keepingFocus finds its successor.
function keyed(node, key) {
  node.dataset.key = key;
  return node;
}

// If the focused control is gone after `redraw`, the focus goes to the one with its key, or else to its section.
function keepingFocus(redraw) {
  const before = document.activeElement, key = before?.dataset?.key, section = before?.closest('section');
  redraw();
  const now = document.activeElement, isUsable = node => node?.isConnected && !node.disabled && node.getClientRects().length > 0;
  if (before === document.body || (now !== document.body && isUsable(now))) return;
  const successor = key !== undefined && [...document.querySelectorAll('[data-key]')].find(node => node.dataset.key === key && isUsable(node));
  const refuge = isUsable(section) ? section : document.querySelector('main');
  if (!successor) refuge.tabIndex = -1;
  (successor || refuge).focus({ preventScroll: true });
}
