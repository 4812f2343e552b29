
// The page of `diff`. The search, the filter and the zoom act on the tables and the graph alike.

const MORE_ROWS = 100;

const FILTERS = [
  { key: 'all', title: 'All', keeps: () => true },
  { key: 'changed', title: 'Changed', keeps: row => row.settings.includes('→') || Object.values(row.figures).some(figure => figure.certainty) },
  { key: 'new', title: 'New', keeps: row => row.status === 'new' },
  { key: 'gone', title: 'Gone', keeps: row => row.status === 'vanished' },
];

// The same in a page that is made again from the same runs.
function giveKeys(rows) {
  const counts = new Map();
  for (const row of rows) {
    const key = digest(JSON.stringify([row.direction, row.settings, row.frames ? [row.program, row.labels, row.frames, row.offsets] : row.title]));
    counts.set(key, (counts.get(key) ?? 0) + 1);
    row.key = counts.get(key) > 1 ? `${key}-${counts.get(key)}` : key;
  }
}

class DiffPage {
  constructor(data) {
    giveKeys(data.rows);
    this.data = data;
    this.sites = data.rows.filter(row => row.frames);
    for (const row of this.sites)
      Object.assign(row, { steps: stepsOf(row), text: [row.program, row.labels, row.settings, row.direction, row.was, row.now, ...row.frames].join(' ') });
    this.rest = data.rest_count && { count: data.rest_count, status: 'both', figures: data.rest, steps: [{ name: `${counted(data.rest_count, 'cheaper site')}, not in this page` }] };
    this.measures = measuresOf(data);
    const usual = usualMeasure(data, this.sites, this.measures);
    this.view = new ViewState({ search: '', show: 'all', measure: usual.key, width: 'both', zoom: '', rows: '', open: [] }, () => this.draw());
    this.graph = new FlameGraph(byId('graph'), {
      items: [],
      stepAt: (row, depth) => row.steps[depth],
      widthOf: row => row.figures[this.measure.width] ? this.width.of(row.figures[this.measure.width]) : 0,
      decorate: (box, node) => decorateBox(box, node, this.measure),
      describe: node => describeBox(node, this.measure, data.quantities),
      onZoom: zoom => this.view.change({ zoom }),
    });
    connectSearch(byId('find'), this.view);
    window.onresize = () => this.draw();
  }

  drawGraph(sites, isNarrowed) {
    const { graph, view, measure, width, data } = this, { search, show } = view.values, itemsKey = JSON.stringify([search, show]);
    if (itemsKey !== this.itemsKey) graph.setItems(isNarrowed || !this.rest ? sites : [...sites, this.rest]);
    this.itemsKey = itemsKey;
    const zoom = graph.nodeAt(view.values.zoom), widthName = data.quantities[measure.width];
    graph.draw(zoom, !this.sites.length ? 'Neither side has a sampled site, so there is nothing to draw. Longer runs have more samples.'
      : sites.length ? `These sites have no ${widthName} on this side. Choose another width, or zoom out.` : 'No site matches.');
    patch(byId('colours'), colourKey(measure));
    patch(byId('graph-note'), `Width is ${widthName} in ${width.key === 'both' ? 'the larger side of each site, so that none is hidden' : `the ${width.key} runs`}. ` +
      `Colour is the change in ${data.quantities[measure.key]}. A click zooms, and narrows the tables to the sites under it.`);
    return zoom;
  }

  drawTables(sites, isNarrowed) {
    const { data, view } = this, extra = Math.max(parseInt(view.values.rows, 10) || 0, 0);
    const others = isNarrowed ? sites : sites.filter(row => !row.is_shown), added = new Set(others.slice(0, extra + (isNarrowed ? MORE_ROWS : 0)));
    const rows = this.sites.filter(row => added.has(row) || (!isNarrowed && row.is_shown));
    const tables = ['compress', 'decompress'].map(direction => [direction, rows.filter(row => row.direction === direction)])
      .filter(([, each]) => each.length).map(([direction, each]) => changeTable(data, view, capitalised(direction), each));
    patch(byId('tables'),
      isNarrowed && keyed(make('p.narrowed', `${sites.length} of ${counted(this.sites.length, 'site')}. `,
        makeButton('button', () => view.change({ search: '', show: 'all', zoom: '' }), 'Show all')), 'narrowed'), tables,
      added.size < others.length && keyed(makeButton('button.more', () => view.change({ rows: String(extra + MORE_ROWS) }),
        `Show ${counted(Math.min(others.length - added.size, MORE_ROWS), 'more site')}`), 'more'));
  }

  draw() {
    const { view } = this, { search, show, measure, width } = view.values, filter = optionOf(FILTERS, show), matches = matcherOf(search);
    this.measure = optionOf(this.measures, measure, view.defaults.measure);
    this.width = optionOf(WIDTHS, width);
    showSearch(byId('find'), search);
    patch(byId('filters'), oneOfButtons('Sites to show', FILTERS, filter, key => view.change({ show: key })));
    patch(byId('diff-measures'), oneOfButtons('Colour by', this.measures, this.measure, key => view.change({ measure: key })));
    patch(byId('widths'), make('span.quiet', 'Width '), oneOfButtons('Width', WIDTHS, this.width, key => view.change({ width: key })));
    patch(byId('summary'), changeTable(this.data, view, 'In all', this.data.rows.filter(row => !row.frames && row.is_shown)));
    const isNarrowed = Boolean(search.trim()) || filter !== FILTERS[0];
    const zoom = this.drawGraph(this.sites.filter(row => filter.keeps(row) && matches(row.text)), isNarrowed);
    this.drawTables(zoom.items.filter(row => row.frames), isNarrowed || Boolean(zoom.parent));
  }
}

startPage('comparison', data => {
  const side = (path, runs) => [make('code', path), runs > 1 && ` (${runs} runs)`];
  document.title = printable(`${data.verdict} · comptrace diff`);
  fill(byId('sides'), 'comptrace diff: ', side(data.old_path, data.old_runs), ' → ', side(data.new_path, data.new_runs));
  fill(byId('verdict'), data.verdict);
  fill(byId('notes'), data.notes.map(note => make('li', note)));
  if (!data.rows.length) {
    byId('changes').hidden = true;
    fill(byId('nothing'), 'There is nothing to compare. Profile each side while it compresses: ', make('code', 'comptrace run -o FILE -- COMMAND'),
      '. If that sees nothing, ', make('code', 'comptrace doctor PROGRAM'), ' says why.').hidden = false;
    return;
  }
  fill(byId('advice-to-repeat'), Math.min(data.old_runs, data.new_runs) < 2 &&
    'Time is proven only by repeats: make several runs of each side, in turns, and give diff their two folders.');
  const page = new DiffPage(data), failures = failureTable(data);
  fill(byId('failures'), failures).hidden = !failures;
  page.draw();
});
