
// The report's header, totals and remarks, and its start.

function drawHeader({ meta, rows }) {
  const subject = (meta.command ?? 'profile') + (meta.host ? ` on ${meta.host}` : '');
  document.title = printable(`comptrace: ${subject}`);
  fill(byId('subject'), subject);
  fill(byId('about'), [
    meta.start_unix_ns && `${new Date(meta.start_unix_ns / 1e6).toISOString().slice(0, 19).replace('T', ' ')} UTC`,
    meta.duration_ns && formatTime(meta.duration_ns), rows.length && counted(rows.length, 'site'), ...meta.tags.map(tag => tag.join('=')),
  ].filter(Boolean).join(' · '));
}

function drawTotals(view) {
  const { model, order } = view, table = byId('totals'), byCodec = countedByCodec(model, model.rows);
  const rowsOf = total => byCodec.get(codecAndDirection(total)) ?? [];
  const titles = ['Calls', 'Errors', 'Uncompressed', 'Compressed', 'Ratio', TIME.title];
  // On a phone each figure has its title beside it.
  const line = (tag, names, figures) => make('tr', names.map(name => make(tag, name)), figures.map((value, index) => {
    const cell = make(`${tag}.number`, value);
    cell.dataset.title = titles[index];
    return cell;
  }));
  const field = order.by.measure !== TIME && order.by.measure?.field;
  const totals = field ? [...view.totals].sort((a, b) => order.compare(a[field], b[field])) : view.sorted(view.totals, rowsOf, codecAndDirection);
  fill(byId('totals-hint'), view.hasExactTotals ? 'Every call is counted. Only the time is an estimate.'
    : make('span.flag', 'These are of all sites: exact totals can be narrowed only by codec and direction.'));
  fill(table.tHead, line('th', ['Codec', 'Direction'], titles));
  fill(table.tBodies[0], totals.map(total => {
    const sampled = model.combine(rowsOf(total)), { codec, direction } = total;
    // A failed call has input and no output, which would flatter the ratio.
    const ratio = !total.errors && total.compressed_bytes
      ? formatRatio(total.uncompressed_bytes / total.compressed_bytes) : ratioOf(sampled);
    const link = view.link({ search: '', zoom: '', ...noFilters(view.facets), codec: [codec], direction: [direction] }, `total ${codec} ${direction}`, codecTag(model, codec, codec));
    const versions = model.meta.versions.filter(([name]) => name === codec).map(([, version]) => version).join(', ');
    return line('td', [[link, ' ', make('span.quiet', versions)], direction],
      [formatCount(total.calls), formatCount(total.errors), formatBytes(total.uncompressed_bytes),
        formatBytes(total.compressed_bytes), ratio, sampled.samples ? estimate(sampled, TIME) : '–']);
  }));
  byId('totals-section').hidden = !totals.length;
}

function drawRemarks({ meta, rows, all }) {
  const options = meta.options.map(option => option.join('=')).join(', ');
  fill(byId('remarks'), [
    rows.length && (all.exact ? 'Every call was sampled, so the sites are exact too.'
      : 'Sites and times are estimates; ± is the 95% interval. ~ marks a rough figure: under 30 samples, or over 25% error.'),
    all.scanned && 'A scan estimates CPU time from samples. It cannot tell calls, bytes, levels or waste.',
    all.partlyElapsed && 'Elapsed time is shown where CPU time is unknown. It includes waiting for a CPU.',
    options && `Options: ${options}.`,
  ].filter(Boolean).map(remark => make('li', remark)));
}

// The drawings go by the width of the page.
function redrawOnResize(view) {
  let width = byId('flame').clientWidth;
  window.onresize = () => {
    if (width === byId('flame').clientWidth) return;
    width = byId('flame').clientWidth;
    keepingFocus(() => [drawFlame, drawTradeoff].forEach(draw => draw(view)));
  };
}

startPage('report', data => {
  const model = new Model(data), hasSites = model.rows.length > 0;
  const ofSites = [[drawControls], [drawFindings, 'findings'], [drawFlame], [drawSites, 'page', 'open'], [drawBreakdown, 'by', 'by-page'], [drawSizes], [drawTradeoff]];
  const view = new View(model, [[drawSummary], [drawEntries], [drawTotals], ...hasSites ? ofSites : []]);
  drawHeader(model);
  drawLimits(model);
  drawRemarks(model);
  byId('explorer').hidden = byId('controls').hidden = !hasSites;
  byId('charts').hidden = !model.all.counted;
  if (hasSites) startControls(view);
  view.draw();
  if (hasSites) redrawOnResize(view);
});
