
// What the parts of the page share. A string reaches the document only as a text node.

const byId = id => document.getElementById(id);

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

const codecTag = (model, codec, text) => tinted(make('span.codec', text), model.hues.get(codec));

function figure(group, value, format, error = 0) {
  const rough = isRough(group, value, error), interval = formatInterval(value, error);
  return make(rough ? 'span.figure.rough' : 'span.figure', (rough ? '~' : '') + format(value),
    interval && make('span.interval', ` ${interval}`));
}

function estimate(group, measure) {
  const value = group[measure.field];
  const shown = figure(group, value, measure.format, group.stderr[measure.field]);
  if (measure !== TIME || !group.partlyUntimed) return shown;
  return value ? make('span', 'at least ', shown) : make('span.quiet', 'unknown');
}

function share(model, group, measure) {
  const value = group[measure.field];
  if (!model.all[measure.field] || (measure === TIME && group.partlyUntimed && !value)) return '–';
  return (isRough(group, value, group.stderr[measure.field]) ? '~' : '') + formatPercent(value / model.all[measure.field]);
}

const ratioOf = group => group.ratio ? figure(group, group.ratio, formatRatio) : '–';

function typicalSizeOf(group) {
  if (!group.typical_size) return '–';
  return make('span', !group.ended_frames && 'over ', figure(group, group.typical_size, formatBytes));
}

// From pairs of a title and a value.
function figureList(pairs) {
  return pairs.filter(Boolean).map(([title, value]) => make('div', make('dt', title), make('dd', value)));
}

const estimatesOf = group => MEASURES.map(measure => [measure.title, estimate(group, measure)]);

function callersOf(row, count) {
  return row.stack.slice(0, count).map(step => step.name).join(' ← ');
}

function contextOf(row) {
  const { site } = row;
  return [site.program, ...row.labels, site.dictionary && 'with a dictionary', site.worker && 'worker threads',
    site.workers && !site.worker && counted(site.workers, 'worker')].filter(Boolean).join(' · ');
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
  node.onpointerenter = node.onfocus = () => {
    fill(tooltip, describe()).hidden = false;
    const box = node.getBoundingClientRect();
    place(box.left, box.bottom);
  };
  node.onpointermove = event => place(event.clientX, event.clientY);
  node.onpointerleave = node.onblur = hideTooltip;
  return node;
}
