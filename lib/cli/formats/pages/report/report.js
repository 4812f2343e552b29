
// The report's header, totals and remarks, and the view: what the user has zoomed to and searched for.

function drawHeader(model) {
  const { profile, rows } = model, { meta, totals } = profile;
  const subject = (meta.command ?? 'profile') + (meta.host ? ` on ${meta.host}` : '');
  document.title = printable(`comptrace: ${subject}`);
  fill(byId('subject'), subject);
  fill(byId('about'), [
    meta.start_unix_ns && `${new Date(meta.start_unix_ns / 1e6).toISOString().slice(0, 19).replace('T', ' ')} UTC`,
    meta.duration_ns && formatTime(meta.duration_ns), counted(rows.length, 'site'),
  ].filter(Boolean).join(' · '));
  const callers = rows.filter(row => !row.site.worker), workers = rows.filter(row => row.site.worker);
  const ofCpu = shareOfCpu(model), hasCalls = totals.length || !(model.all.scanned || meta.options.scan_period_ns);
  fill(byId('headline'), figureList([
    callers.length && [`${TIME.title} in codecs`, estimate(combine(callers), TIME)],
    sumOf(workers, 'cpu_ns') && ['In their workers', estimate(combine(workers), TIME)],
    meta.cpu_ns && ['CPU time in all', formatTime(meta.cpu_ns)],
    ofCpu && ['Codecs’ share', formatPercent(ofCpu)],
    ...[CALLS, UNCOMPRESSED, COMPRESSED].map(({ title, field, format }) => hasCalls && [title, format(sumOf(totals, field))]),
  ]));
}

function drawTotals(model) {
  const table = byId('totals'), { totals, meta } = model.profile, byCodec = groupBy(model.rows.filter(row => row.counted), codecAndDirection);
  const versions = new Map(Object.entries(meta.codec_versions));
  const line = (tag, names, figures) => make('tr', names.map(name => make(tag, name)), figures.map(value => make(`${tag}.number`, value)));
  fill(table.tHead, line('th', ['Codec', 'Direction'], ['Calls', 'Errors', 'Uncompressed', 'Compressed', 'Ratio', TIME.title]));
  fill(table.tBodies[0], totals.map(total => {
    const sampled = combine(byCodec.get(codecAndDirection(total)) ?? []);
    // A failed call has input and no output, which would flatter the ratio.
    const ratio = !total.errors && total.compressed_bytes
      ? formatRatio(total.uncompressed_bytes / total.compressed_bytes) : ratioOf(sampled);
    return line('td', [[codecTag(model, total.codec, total.codec), ' ', make('span.quiet', versions.get(total.codec))], total.direction],
      [formatCount(total.calls), formatCount(total.errors), formatBytes(total.uncompressed_bytes),
        formatBytes(total.compressed_bytes), ratio, sampled.samples ? estimate(sampled, TIME) : '–']);
  }));
  byId('totals-section').hidden = !totals.length;
}

function fullTableWarning({ profile, rows, all }) {
  const givenUp = sumOf(rows.filter(row => row.site.overflow), 'cpu_ns');
  return `The table was full, so ${formatCount(profile.dropped.samples)} samples` +
    (all.cpu_ns ? ` with ${formatPercent(givenUp / all.cpu_ns)} of the time` : '') +
    ' were dropped into an overflow site, without their stacks. ' +
    (all.incomplete ? 'A site that was given up and came back is marked ~, and has only its later samples. ' : '') +
    'Raise the memory option.';
}

function drawRemarks({ profile, rows, all }) {
  const { meta, dropped } = profile;
  // A seed may have more digits than a number here can hold.
  const options = Object.entries(meta.options).filter(([name]) => name !== 'seed').map(([name, value]) => `${name}=${value}`).join(', ');
  fill(byId('remarks'), [
    rows.length && (all.exact ? 'Every call was sampled, so the sites are exact too.'
      : 'Sites and times are estimates; ± is the 95% interval. ~ marks a rough figure: under 30 samples, or over 25% error.'),
    all.partlyElapsed && 'Elapsed time is shown where CPU time is unknown. It includes waiting for a CPU.',
    rows.some(row => row.partlyElapsed && row.site.workers && !row.site.worker) && 'The time of a site with workers includes waiting for them.',
    all.partlyUntimed && 'A streamed frame has no time where zstd is built into the program. Choose bytes or calls to see it in the graph.',
    options && `Options: ${options}.`,
  ].filter(Boolean).map(remark => make('li', remark)));
  // What is missing from the profile belongs at the top.
  const warnings = [...meta.notes,
    dropped.samples && fullTableWarning({ profile, rows, all }),
    dropped.lost_samples && `${formatCount(dropped.lost_samples)} samples were lost. They are taken to have been like the rest.`,
    dropped.damaged_sites && `${formatCount(dropped.damaged_sites)} sites were damaged in the live file and are left out. The totals may be wrong too.`,
  ].filter(Boolean);
  if (warnings.length) byId('findings').after(make('ul.warnings', warnings.map(warning => make('li', warning))));
}

class View {
  constructor(model) {
    this.model = model;
    this.graph = makeFlameGraph(this);
    this.root = this.zoom = this.graph.root;
    this.measure = model.all.cpu_ns ? TIME : UNCOMPRESSED;
    this.order = orderBy(this.measure);
    this.opened = new Set();
  }

  // The zoom and the search select the sites that the table and the charts show.
  draw(start) {
    const { model, measure, zoom } = this;
    this.query = byId('search').value.trim().toLowerCase();
    this.selected = this.query ? zoom.items.filter(row => rowMatches(row, this.query)) : zoom.items;
    this.matching = new Set(this.selected);
    fill(byId('selection'), (this.query || zoom !== this.root) && (!this.selected.length ? 'No site matches'
      : `${counted(this.selected.length, 'site')}, with ${share(model, combine(this.selected), measure)} of the ${measure.noun}`));
    byId('reset-zoom').disabled = zoom === this.root;
    MEASURES.forEach((each, index) => byId('measures').children[index].setAttribute('aria-pressed', each === measure));
    drawFlame(this);
    drawSites(this, start);
    drawSizes(this);
    drawTradeoff(this);
  }

  zoomTo(node) {
    this.zoom = node;
    this.draw();
  }

  measureBy(measure) {
    this.measure = measure;
    this.order = orderBy(measure);
    this.draw();
  }

  reveal(row) {
    if (!this.matching.has(row)) {
      byId('search').value = '';
      this.zoom = this.root;
    }
    this.opened.add(row);
    this.draw(row);
    const line = byId(`site-${row.rank}`);
    line.querySelector('button').focus({ preventScroll: true });
    line.scrollIntoView();
  }
}

function startExplorer(view) {
  const { model } = view, search = byId('search');
  fill(byId('measures'), MEASURES.map(measure => makeButton('button', () => view.measureBy(measure),
    measure.format === formatBytes ? `${measure.title} bytes` : measure.title)));
  MEASURES.forEach((measure, index) => { byId('measures').children[index].disabled = measure !== TIME && !model.all.counted; });
  fill(byId('legend'), [...groupBy(model.rows, row => row.codec).keys()].slice(0, HUES.length)
    .map(codec => make('li', codecTag(model, codec, codec))));
  search.oninput = () => view.draw();
  byId('reset-zoom').onclick = () => view.zoomTo(view.root);
  document.onkeydown = event => {
    if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === 'Escape') view.zoomTo(view.root);
    if (event.key === '/') {
      event.preventDefault();
      search.focus();
    }
  };
  window.onresize = () => {
    drawFlame(view);
    drawTradeoff(view);
  };
  drawSiteHeadings(view);
  view.draw();
}

startPage('profile', profile => {
  const view = new View(buildModel(profile));
  drawHeader(view.model);
  drawFindings(view);
  drawTotals(view.model);
  drawRemarks(view.model);
  byId('explorer').hidden = !view.model.rows.length;
  if (view.model.rows.length) startExplorer(view);
});
