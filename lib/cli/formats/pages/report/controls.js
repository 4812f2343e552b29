
// The search, measure, filters and order, and the line that says how they have narrowed the page.

const MOST_MENU_ITEMS = 200, PROMPT_SEARCH_ROWS = 5000, TYPING_PAUSE_MS = 250, PHRASE_PAUSE_MS = 1500;

const makeOption = (value, text) => Object.assign(make('option', text), { value });

function makeMenu(id, title, options, onchange) {
  const menu = Object.assign(make('select', options), { id, onchange: () => onchange(menu.value) });
  return make('label', make('span.quiet', title), ' ', menu);
}

// A facet's values, those of the costliest sites first. The breakdown has them all.
function menuValues(model, facet) {
  const values = new Set();
  for (let row = 0; row < model.rows.length && values.size < MOST_MENU_ITEMS; row++)
    for (const value of facet.valuesOf(row)) values.add(value);
  return [...values];
}

// What is typed without a pause is one step of the history. In a large profile only the pause, or Enter, searches.
function startSearch(view, box) {
  const isPrompt = view.model.rows.length <= PROMPT_SEARCH_ROWS;
  let pause, phrase = 0;
  const search = () => view.change({ search: box.value }, `typing ${phrase}`);
  box.onchange = () => {
    clearTimeout(pause);
    search();
    phrase++;
  };
  box.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(box.onchange, isPrompt ? PHRASE_PAUSE_MS : TYPING_PAUSE_MS);
    if (isPrompt) search();
  };
}

function startControls(view) {
  const { model, state } = view, search = byId('search'), wide = matchMedia('(min-width: 861px)');
  fill(byId('measures'), MEASURES.map(measure => Object.assign(
    makeButton('button', () => view.change({ measure: measure === view.usualMeasure ? '' : measure.name, order: '' }), measure.title),
    { disabled: !view.measures.includes(measure), title: `Widths, shares and order go by ${measure.noun}` })));
  const filters = view.facets.filter(facet => facet.menu).map(facet => [facet, menuValues(model, facet)])
    .filter(([facet, values]) => values.length > 1 || (facet.name === 'finding' && values[0] !== NONE));
  const orders = ORDERS.filter(order => model.all.counted || order.measure === TIME || !order.key);
  fill(byId('menus'), filters.map(([facet, values]) => makeMenu(`filter-${facet.name}`, facet.title,
    [makeOption('', 'all'), ...values.map(value => makeOption(value, value))], value => view.change({ [facet.name]: value ? [value] : [] }))),
  makeMenu('order', 'Order', orders.flatMap(order => [makeOption(order.name, orderTitle(order)), makeOption(`-${order.name}`, `${orderTitle(order)}, reversed`)]),
    value => view.orderBy(parseOrder(value, view.measure).by, value.startsWith('-'))));
  fill(byId('group-by'), view.facets.filter(facet => !facet.isFilterOnly).map(facet => makeOption(facet.name, facet.title.toLowerCase())))
    .onchange = event => state.change({ by: event.target.value, 'by-page': '' });

  startSearch(view, search);
  byId('reset-zoom').onclick = () => view.change({ zoom: '' });
  byId('show-all').onclick = () => view.change({ search: '', zoom: '', open: [], ...noFilters(view.facets) });
  document.onkeydown = event => {
    if (event.target.matches('input, select') || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === 'Escape') {
      hideTooltip();
      if (state.values.zoom) view.change({ zoom: '' });
    } else if (event.key === '/') {
      event.preventDefault();
      search.focus();
    }
  };
  (wide.onchange = () => { byId('settings').open = wide.matches; })();
  // What is scrolled to must not end up under the controls.
  const keepClear = new ResizeObserver(() => document.documentElement.style.setProperty('--covered',
    `${byId(wide.matches ? 'controls' : 'narrowing').offsetHeight}px`));
  for (const id of ['controls', 'narrowing']) keepClear.observe(byId(id));
}

function makeChip(view, title, value, changes) {
  const chip = makeButton('button.chip', () => view.change(changes), make('span.clipped', make('span.quiet', `${title} `), value), ' ×');
  chip.setAttribute('aria-label', printable(`Remove ${title}: ${value}`));
  return keyed(chip, `chip ${title}`);
}

function drawControls(view) {
  const { model, measure, order, selected, zoom, state: { values } } = view, hadFocus = byId('narrowing').contains(document.activeElement);
  if (byId('search').value !== values.search) byId('search').value = values.search;
  MEASURES.forEach((each, index) => byId('measures').children[index].setAttribute('aria-pressed', each === measure));
  byId('order').value = (order.isReversed ? '-' : '') + order.by.name;
  for (const facet of view.facets) {
    const menu = byId(`filter-${facet.name}`), [value = ''] = values[facet.name];
    if (menu && ![...menu.options].some(option => option.value === value)) menu.append(makeOption(value, value));
    if (menu) menu.value = value;
  }
  fill(byId('selection'), view.isNarrowed && (!selected.length ? 'No site matches'
    : `${counted(selected.length, 'site')}, with ${share(model, view.sum, measure)} of the ${measure.noun} in codecs`));
  fill(byId('chips'), view.search && makeChip(view, 'Search', values.search, { search: '' }),
    zoom.parent && makeChip(view, 'Zoom', zoom.step.name, { zoom: '' }),
    view.filters.map(([facet, value]) => makeChip(view, facet.title, value, { [facet.name]: values[facet.name].filter(other => other !== value) })));
  byId('reset-zoom').hidden = !zoom.parent;
  byId('show-all').hidden = !view.isNarrowed;
  byId('narrowing').classList.toggle('active', view.isNarrowed);
  if (hadFocus) (view.isNarrowed ? byId('show-all') : byId('search')).focus({ preventScroll: true });
}
