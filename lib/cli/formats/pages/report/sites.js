
// The table of sites, a page at a time.

const PAGE_ROWS = 25, MOST_STACK_LINES = 300, MOST_OTHER_STACKS = 10;

function siteCell(view, row) {
  const toggle = make('button.link.clipped', codecTag(view.model, row.codec, `${row.algorithm} ${row.direction}`), ' ',
    make('code', callersOf(row, 3)));
  toggle.setAttribute('aria-expanded', view.opened.has(row));
  const kinds = new Set(row.findings.map(findingTitle));
  return [toggle, make('div.clipped.quiet', [...kinds].map(kind => make('span.flag', kind)), contextOf(row))];
}

function shareCell(view, row) {
  const { model, measure } = view, bar = tinted(make('span.bar'), model.hues.get(row.codec));
  bar.style.width = `${100 * row[measure.field] / model.all[measure.field] || 0}%`;
  return [share(model, row, measure), make('span.track', bar)];
}

const SITE_COLUMNS = [
  { title: '#', kind: 'rank', ascending: true, key: row => row.rank, cell: (view, row) => String(row.rank) },
  { title: 'Site', kind: 'name', ascending: true, key: row => `${row.algorithm} ${row.direction} ${callersOf(row, 3)}`, cell: siteCell },
  { title: 'Share', key: (row, view) => row[view.measure.field], cell: shareCell },
  ...MEASURES.map(measure => ({ measure, key: row => row[measure.field],
    cell: (view, row) => row.site.worker && measure !== TIME ? '–' : estimate(row, measure) })),
  { title: 'Ratio', key: row => row.ratio || null, cell: (view, row) => ratioOf(row) },
  { title: 'Typical size', key: row => row.typical_size || null, cell: (view, row) => typicalSizeOf(row) },
];

const orderBy = measure => ({ column: SITE_COLUMNS.find(column => column.measure === measure), ascending: false });

// What is unknown comes last, whichever way the rest goes.
function sortedRows(view) {
  const { column, ascending } = view.order, sign = ascending ? 1 : -1;
  return view.selected.map(row => [column.key(row, view), row])
    .sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b))).map(([, row]) => row);
}

function stackLine(step, title) {
  if (step.folded) return make('li.quiet', make('details', make('summary', `${counted(step.folded.length, 'frame')} of the runtime`), stackList({ stack: step.folded })));
  return make(step === title ? 'li.title-frame' : step.role ? 'li.quiet' : 'li', make('code', step.name), ' ', make('span.quiet', step.place));
}

function stackList({ stack, title }) {
  return make('ol.stack', stack.slice(0, MOST_STACK_LINES).map(step => stackLine(step, title)),
    stack.length > MOST_STACK_LINES && make('li.quiet', counted(stack.length - MOST_STACK_LINES, 'more frame')));
}

function otherStackLists({ otherStacks }) {
  return [...otherStacks.slice(0, MOST_OTHER_STACKS).flatMap(other =>
    [make('p.other-stack', `The same streams, for ${formatTime(other.cpu_ns)} of this, from:`), stackList(other)]),
  otherStacks.length > MOST_OTHER_STACKS && make('p.quiet', `And from ${counted(otherStacks.length - MOST_OTHER_STACKS, 'more stack')}.`)];
}

function siteDetails(view, row) {
  const { site } = row, hue = view.model.hues.get(row.codec);
  const figures = figureList([
    ['Samples', formatCount(row.samples)],
    row.partlyCpu && row.counted && ['Elapsed time', figure(row, row.time_ns, formatTime, row.stderr.time_ns)],
    !site.streamed && speedOf(row) && ['Speed', figure(row, speedOf(row), formatSpeed)],
    site.streamed && row.calls && ['Streamed, per call', figure(row, row.uncompressed_bytes / row.calls, formatBytes)],
    row.errors && ['Failed calls', figure(row, row.errors, formatCount)],
    row.failed_time_ns && row.time_ns && ['Time in them', figure(row, row.failed_time_ns / row.time_ns * row.cpu_ns, formatTime)],
  ]);
  const remarks = [
    site.worker && `This is time in the codec’s own threads. The ${row.cpu_ns ? '' : 'CPU time and '}bytes are at their callers.`,
    row.incomplete && 'A full table gave this site up once, so it has only its later samples.',
    site.overflow && 'These are the sites that a full table gave up.',
    row.partlyElapsed && view.model.all.partlyCpu && `This is ${row.partlyCpu ? 'partly ' : ''}elapsed time, because its CPU time is unknown.`,
    site.whole_frames && 'Only zstd’s hooks saw this site, so a call is a whole frame.',
    site.scanned && 'This site is from a scan, so only its CPU time is known.',
    !row.ratio && !site.worker && !site.scanned && 'There is no ratio, because no output was seen here.',
  ];
  const cell = make('td', make('div.columns',
    make('div', make('p', contextOf(row)), stackList(row), otherStackLists(row)),
    make('div', make('dl.figures', figures), row.call_sizes.some(Boolean) && histogram(row, hue, bucketRange([row])),
      remarks.filter(Boolean).map(remark => make('p.quiet', remark)),
      row.findings.map(finding => make('p', make('span.flag', findingTitle(finding)), finding.advice)))));
  cell.colSpan = SITE_COLUMNS.length;
  return make('tr.details', cell);
}

function siteLines(view, row) {
  const line = make('tr.site', SITE_COLUMNS.map(column => make(`td.${column.kind ?? 'number'}`, column.cell(view, row))));
  line.id = `site-${row.rank}`;
  line.onclick = () => {
    const opens = !view.opened.delete(row);
    if (opens) {
      view.opened.add(row);
      line.after(siteDetails(view, row));
    } else {
      line.nextSibling.remove();
    }
    line.querySelector('button').setAttribute('aria-expanded', opens);
  };
  return view.opened.has(row) ? [line, siteDetails(view, row)] : [line];
}

function drawSiteHeadings(view) {
  fill(byId('sites').tHead, make('tr', SITE_COLUMNS.map(column => {
    const heading = make(`th.${column.kind ?? 'number'}`, make('button.link', (column.measure ?? column).title));
    heading.onclick = () => {
      view.order = { column, ascending: view.order.column === column ? !view.order.ascending : !!column.ascending };
      drawSites(view);
    };
    return heading;
  })));
}

// `start` is a row that the page must hold, or a place in the order.
function drawSites(view, start = 0) {
  const rows = sortedRows(view), table = byId('sites'), { order } = view;
  const place = typeof start === 'number' ? start : rows.indexOf(start);
  const first = place - place % PAGE_ROWS, end = Math.min(first + PAGE_ROWS, rows.length);
  SITE_COLUMNS.forEach((column, index) => table.tHead.rows[0].cells[index].setAttribute('aria-sort',
    column !== order.column ? 'none' : order.ascending ? 'ascending' : 'descending'));
  fill(table.tBodies[0], rows.slice(first, end).flatMap(row => siteLines(view, row)));
  fill(byId('page-range'), rows.length ? `${formatCount(first + 1)}–${formatCount(end)} of ${formatCount(rows.length)}` : 'No site matches');
  const hidden = rows.length <= PAGE_ROWS;
  Object.assign(byId('previous-page'), { hidden, disabled: first === 0, onclick: () => drawSites(view, first - PAGE_ROWS) });
  Object.assign(byId('next-page'), { hidden, disabled: end === rows.length, onclick: () => drawSites(view, end) });
}
