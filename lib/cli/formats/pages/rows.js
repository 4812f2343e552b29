
// The controls, tables and stacks of the advice, live and diff pages. rows.css has their style.

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);
const toggled = (list, item) => list.includes(item) ? list.filter(each => each !== item) : [...list, item];
const hueOfCodec = (codecs, codec) => HUES[(codecs.includes(codec) ? codecs.indexOf(codec) : parseInt(digest(codec), 36)) % HUES.length];

// The option with this key, or the usual one: anyone can type a URL.
const optionOf = (options, key, usual = options[0].key) => options.find(each => each.key === key) ?? options.find(each => each.key === usual);

// A button for each option, which has a key and a title.
function oneOfButtons(label, options, chosen, choose) {
  return withAttributes(make('div.one-of', options.map(option =>
    withAttributes(makeButton('button', () => choose(option.key), option.title), { 'aria-pressed': option === chosen }))),
  { role: 'group', 'aria-label': label });
}

// Whether a text has all the words of a search.
function matcherOf(search) {
  const words = search.toLowerCase().split(/\s+/);
  return text => words.every(word => text.toLowerCase().includes(word));
}

function connectSearch(input, view) {
  input.oninput = () => view.change({ search: input.value }, 'typing');
  input.onkeydown = event => { if (event.key === 'Escape') view.change({ search: '' }); };
}

function showSearch(input, search) {
  if (input.value !== search) input.value = search;
}

// A row is { key, name, cells, details }. `titles` start with that of the names. On a phone each row is a card.
function rowTable(titles, rows) {
  const body = ({ key, name, cells, details }) => keyed(make('tbody',
    make('tr', make('td.row-name', name), cells.map((cell, index) =>
      withAttributes(make('td.number', cell), { 'data-title': printable(titles[index + 1]) }))),
    details && make('tr.row-details', withAttributes(make('td', details), { colspan: titles.length }))), key);
  return make('table.rows', make('thead', make('tr', titles.map((title, index) => make(index ? 'th.number' : 'th', title)))), rows.map(body));
}

// The name of a row that has details. Dragging over it selects its text, and opens nothing.
function opener(isOpen, toggle, ...children) {
  const onclick = event => { if (!event.detail || !getSelection().containsNode(event.currentTarget, true) || getSelection().isCollapsed) toggle(); };
  return withAttributes(makeButton('button.opener', onclick, ...children), { 'aria-expanded': isOpen });
}

const frameWithPlace = ({ name, place }) => [make('code', name), place && make('span.quiet', ` ${place}`)];

// It starts at the user's frame. The way from there to the codec opens with a click.
function callerList({ via, stack }) {
  const lines = frames => frames.map(frame => make('li', frameWithPlace(frame)));
  return make('ol.callers',
    via.length && make('li', make('details', make('summary.quiet', `via ${counted(via.length, 'frame')}`), make('ol.callers', lines(via)))),
    lines(stack));
}
