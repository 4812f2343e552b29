
// The view: what the URL says to show, and the sites that this selects.

const FIRST_PAGES = { page: '', 'by-page': '' };
const noFilters = facets => Object.fromEntries(facets.map(facet => [facet.name, []]));

function goTo(node) {
  if (node.matches('section')) node.tabIndex = -1;
  node.focus({ preventScroll: true });
  node.scrollIntoView();
}

class View {
  // A part is a function that draws, and the names in the URL that only it goes by.
  constructor(model, parts) {
    Object.assign(this, { model, parts, facets: makeFacets(model), paths: new Paths(model), drawnWith: new Map() });
    this.measures = model.all.counted ? MEASURES : [TIME];
    this.usualMeasure = model.all.cpu_ns || !model.all.counted ? TIME : UNCOMPRESSED;
    this.graph = makeFlameGraph(this);
    this.shared = { search: '', zoom: '', measure: '', order: '', ...noFilters(this.facets) };
    this.state = new ViewState({ ...this.shared, ...FIRST_PAGES, findings: '', open: [], by: 'line' }, () => this.draw());
  }

  facet(name) { return this.facets.find(facet => facet.name === name); }

  // The search and the filters let sites pass, and the zoom selects among those.
  select() {
    const { model, state: { values } } = this, query = values.search.trim().toLowerCase();
    this.measure = this.measures.find(measure => measure.name === values.measure) ?? this.usualMeasure;
    this.order = parseOrder(values.order, this.measure);
    this.search = query && makeSearch(model, this.paths, query);
    this.filters = this.facets.flatMap(facet => Array.from(new Set(values[facet.name]), value => value && [facet, value])).filter(Boolean);
    this.passes = Uint8Array.from(model.rows, row =>
      this.filters.every(([facet, value]) => facet.valuesOf(row).includes(value)) && (!query || this.search.matchesRow(row)));
    this.widths = model.columns[this.measure.field].map((width, row) => this.passes[row] * width);
    this.zoom = this.graph.nodeAt(values.zoom);
    this.isSelected = new Uint8Array(model.rows.length);
    for (const row of this.zoom.items) this.isSelected[row] = this.passes[row];
    this.selected = model.rows.filter(row => this.isSelected[row]);
    this.isNarrowed = Boolean(query || this.filters.length || this.zoom.parent);
    this.sum = this.isNarrowed ? model.combine(this.selected) : model.all;

    // The exact totals know a codec and a direction, and nothing of sites.
    const ofTotals = this.filters.filter(([facet]) => facet.name === 'codec' || facet.name === 'direction');
    this.totals = model.totals.filter(total => ofTotals.every(([facet, value]) => total[facet.name] === value));
    this.hasExactTotals = !query && !this.zoom.parent && ofTotals.length === this.filters.length;
  }

  // Does the step only if one of these values has changed.
  refresh(step, names) {
    const key = JSON.stringify([...Object.keys(this.shared), ...names].map(name => this.state.values[name]));
    if (this.drawnWith.get(step) !== key) step.call(this, this);
    this.drawnWith.set(step, key);
  }

  draw() {
    hideTooltip();
    this.refresh(this.select, []);
    for (const [draw, ...names] of this.parts) this.refresh(draw, names);
  }

  // Items that stand for some sites, in the view's order.
  sorted(items, rowsOf, nameOf) {
    const { by, compare } = this.order, keys = items.map(item => by.key ? by.key(this.model, rowsOf(item)) : nameOf(item));
    return numbersBetween(0, items.length).sort((a, b) => compare(keys[a], keys[b])).map(index => items[index]);
  }

  // Pairs of a value and its sites.
  sortedGroups(facet, sites = this.selected) {
    return this.sorted([...groupByFacet(sites, facet)], ([, rows]) => rows, ([value]) => value);
  }

  orderInWords() {
    const { by, isReversed } = this.order;
    return `By ${by.measure?.noun ?? by.title.toLowerCase()}${isReversed ? ', reversed' : ''}.`;
  }

  // The tables start again at their first pages.
  change(changes, gesture) { this.state.change({ ...FIRST_PAGES, ...changes }, gesture); }

  orderBy(by, isReversed) {
    this.change({ order: by.measure === this.measure && !isReversed ? '' : (isReversed ? '-' : '') + by.name });
  }

  // A link that changes the view, and then goes to a section. It can be copied, or opened in a new tab.
  linkTo(sectionId, changes, key, ...children) {
    if (!this.model.rows.length) return make('span', ...children);
    const link = keyed(make('a', ...children), key), all = { ...FIRST_PAGES, ...changes };
    link.href = this.state.fragmentWith(all);
    link.onclick = event => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.state.change(all);
      goTo(byId(sectionId));
    };
    return link;
  }

  // A figure's way to its sites.
  link(changes, key, ...children) { return this.linkTo('sites-section', changes, key, ...children); }
}
