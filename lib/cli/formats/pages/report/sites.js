
// The table of sites, a page at a time.

const PAGE_ROWS = 25, MOST_STACK_LINES = 300, MOST_OTHER_STACKS = 10;

// A site's rank, as the text report numbers it.
const siteId = row => String(row + 1);

function sortedSites(view) {
  const { model } = view;
  return view.sorted(view.selected, row => [row], row => callersOf(model, row, 3));
}

// Sites of one entry look alike. This names the frame that the fewest of the others have, if one tells them apart.
function turningOf(model, row) {
  const { stack, entry } = model.columns, others = [], counts = new Map();
  for (let other = model.entries.first_row[entry[row]]; other < model.rows.length && others.length < PAGE_ROWS; other++)
    if (entry[other] === entry[row] && stack[other] !== stack[row]) others.push(other);
  for (const other of others) for (const frame of new Set(model.framesOf(stack[other]))) counts.set(frame, (counts.get(frame) ?? 0) + 1);
  const telling = [...model.framesOf(stack[row])].reverse().filter(frame => (counts.get(frame) ?? 0) < others.length);
  const isUnnamed = frame => !model.frameText(frame, 'function');
  const [frame] = telling.sort((a, b) => isUnnamed(a) - isUnnamed(b) || (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
  return frame !== undefined && `by way of ${model.nameOf(frame).replace(/^(\w+::)+(?=\w+::)/, '')} ${model.lineOf(frame)}`.trim();
}

function siteCell(view, row, isOpen) {
  const { model } = view, kind = model.kindOf(row), title = model.titleOf(model.columns.stack[row]), others = model.otherStacksOf(row);
  const toggle = keyed(make('button.link.clipped', make('code', callersOf(model, row, 3))), `site ${row}`);
  const line = title !== undefined && model.lineOf(title);
  toggle.setAttribute('aria-expanded', isOpen);
  return [toggle, make('div.clipped.quiet', line && make('span.line', line), line && ' · ', codecTag(model, kind.codec, kind.work),
    [contextOf(model, [row]), turningOf(model, row), others.length && `with ${counted(others.length, 'other stack')}`].map(part => part && ` · ${part}`)),
  model.findingsAt(row).length && make('div', model.findingsAt(row).map(finding => make('span.flag', findingTitle(finding.kind))))];
}

// A frame leads to all the sites that pass through its line.
function stackLine(view, frame, isTitle) {
  const { model } = view, line = model.lineOf(frame), name = model.frameText(frame, 'name');
  const place = (line || model.frameText(frame, 'address')) + (model.frames.inlined[frame] ? ' (inlined)' : '');
  const link = view.link({ through: [line || model.nameOf(frame)] }, `frame ${frame}`, make('code', name), ' ', make('span.quiet', place));
  const path = model.frameText(frame, 'path');
  return make(isTitle ? 'li.title-frame' : model.roleOf(frame) ? 'li.quiet' : 'li', withTooltip(link, () => [
    make('code', model.frameText(frame, 'function') || name), path && make('p.quiet', path, model.frames.line[frame] && `:${model.frames.line[frame]}`)]));
}

// From the codec outwards, with neighbouring frames of the runtime behind a click.
function stackList(view, stack, gap) {
  const { model } = view, frames = [...model.framesOf(stack)].reverse(), titleDepth = model.stacks.title_depth[stack], runs = [];
  const folds = depth => depth >= 0 && depth !== titleDepth && model.roleOf(frames[depth]) === 'runtime';
  frames.forEach((_, depth) => folds(depth) && folds(depth - 1) ? runs.at(-1).push(depth) : runs.push([depth]));
  const lineAt = depth => stackLine(view, frames[depth], depth === titleDepth);
  const capped = (items, draw) => [...items.slice(0, MOST_STACK_LINES).map(draw),
    items.length > MOST_STACK_LINES && make('li.quiet', counted(items.length - MOST_STACK_LINES, 'more frame'))];
  return make('ol.stack', capped(runs, run => run.length === 1 ? lineAt(run[0])
    : make('li.quiet', make('details', make('summary', `${counted(run.length, 'frame')} of the runtime`), make('ol.stack', capped(run, lineAt))))),
  gap && make('li.quiet', make('code', gap)));
}

function otherStackLists(view, others) {
  return [...others.slice(0, MOST_OTHER_STACKS).flatMap(other =>
    [make('p.other-stack', `The same streams, for ${formatTime(other.cpu_ns)} of this, from:`), stackList(view, other.stack)]),
  others.length > MOST_OTHER_STACKS && make('p.quiet', `And from ${counted(others.length - MOST_OTHER_STACKS, 'more stack')}.`)];
}

function siteDetails(view, row, sum) {
  const { model } = view, kind = model.kindOf(row), sizes = model.callSizesOf([row]);
  const windows = new Set(['smallest_window_log', 'largest_window_log'].map(field => model.columns[field][row]).filter(Boolean));
  const figures = figureList([
    ...[...estimatesOf(sum), ['Ratio', ratioOf(sum)], ['Typical size', typicalSizeOf(sum)]].filter(([, value]) => value !== '–'),
    ['Samples', formatCount(sum.samples)],
    windows.size && ['Window', Array.from(windows, log => formatRoundBytes(2 ** log)).join(' to ')],
    sum.partlyCpu && sum.counted && ['Elapsed time', figure(sum, sum.time_ns, formatTime, sum.stderr.time_ns)],
    !kind.streamed && speedOf(sum) && ['Speed', figure(sum, speedOf(sum), formatSpeed)],
    kind.streamed && sum.calls && ['Streamed, per call', figure(sum, sum.uncompressed_bytes / sum.calls, formatBytes)],
    sum.errors && ['Failed calls', figure(sum, sum.errors, formatCount)],
    sum.failed_time_ns && sum.time_ns && ['Time in them', figure(sum, sum.failed_time_ns / sum.time_ns * sum.cpu_ns, formatTime)],
  ]);
  const remarks = [
    kind.worker && `This is time in the codec’s own threads. The ${sum.cpu_ns ? '' : 'CPU time and '}bytes are at their callers.`,
    sum.incomplete && 'A full table gave this site up once, so it has only its later samples.',
    kind.overflow && 'These are the sites that a full table gave up.',
    sum.partlyElapsed && model.all.partlyCpu && `This is ${sum.partlyCpu ? 'partly ' : ''}elapsed time, because its CPU time is unknown.`,
    kind.whole_frames && 'Only zstd’s hooks saw this site, so a call is a whole frame.',
    kind.scanned && 'This site is from a scan, so only its CPU time is known.',
    !sum.ratio && !kind.worker && !kind.scanned && 'There is no ratio, because no output was seen here.',
  ];
  const cell = make('td', make('div.columns',
    make('div', make('p', `${kind.work} · ${contextOf(model, [row])}`), stackList(view, model.columns.stack[row], model.gapOf(row)), otherStackLists(view, model.otherStacksOf(row))),
    make('div', make('dl.figures', figures), sizes.some(Boolean) && histogram(view, { ...sum, sizes }, `site ${row}`),
      remarks.filter(Boolean).map(remark => make('p.quiet', remark)),
      model.findingsAt(row).map(finding => make('p', make('span.flag', findingTitle(finding.kind)), withCode(finding.advice))))));
  cell.colSpan = byId('sites').tHead.rows[0].cells.length;
  return make('tr.details', cell);
}

function siteLines(view, row) {
  const { state } = view, id = siteId(row), isOpen = state.values.open.includes(id), sum = view.model.combine([row]);
  const line = make('tr.site', make('td.rank.minor', id), make('td.name', siteCell(view, row, isOpen)), figureCells(view, sum));
  line.id = `site-${id}`;
  line.onclick = () => state.change({ open: isOpen ? state.values.open.filter(other => other !== id) : [...state.values.open, id] });
  return isOpen ? [line, siteDetails(view, row, sum)] : [line];
}

function drawSites(view) {
  const table = byId('sites');
  drawHeadings(view, table, 'Site', make('th.rank.minor', '#'));
  fill(table.tBodies[0], pageOf(view, byId('pager'), 'page', sortedSites(view), PAGE_ROWS).flatMap(row => siteLines(view, row)));
}

// Opens a site of the view, on its page.
function revealSite(view, row) {
  const page = Math.floor(sortedSites(view).indexOf(row) / PAGE_ROWS) + 1;
  view.state.change({ page: page > 1 ? String(page) : '', open: [siteId(row)] });
  goTo(byId(`site-${siteId(row)}`).querySelector('button'));
}
